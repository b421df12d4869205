// The ways to name a kernel and pass it arguments. Valid CUDA.
#include <type_traits>

#include "support.cuh"

namespace {

using Ints = std::vector<int>;

__global__ void store(int* out, long value = 7, const int* addend = nullptr) { *out = value + (addend ? *addend : 0); }
__global__ void overloaded(int* out, int, const char* /*unused*/) { *out = 1; }
__global__ void overloaded(int* out, double, const char* /*unused*/) { *out = 2; }

template <int Factor, class T = char>
__global__ void scaled_size(int* out, T) {
  *out = Factor * sizeof(T);
}

template <class... Terms>
__global__ void sum(int* out, Terms... terms) {
  *out = (terms + ...);
}

struct View {
  int* out;
  int value;
};
__global__ void through_view(const __grid_constant__ View view) { *view.out = view.value; }

struct Owner {
  Buffer<int> buffer{1};
  int value = 5;
  operator View() const { return {buffer.get(), value}; }
};

namespace inner {
__global__ void count_down(int* out, int left) { atomicAdd(out, --left); }
}  // namespace inner

TEST(Launch, ArgumentsConvertAsInACall) {
  const Buffer<int> out(5);
  store<<<1, 1>>>(out.get());
  store<<<1, 1>>>(out.get() + 1, 'a', NULL);
  store<<<1, 1, 0, 0>>>(out.get() + 2, 2, 0);
  through_view<<<1, 1>>>({out.get() + 3, 3});
  inner::count_down<<<2, 3>>>(out.get() + 4, 11);  // each thread has its own copy
  EXPECT_EQ(out.read(), (Ints{7, 97, 2, 3, 60}));

  Owner owner;
  through_view<<<1, 1>>>(owner);
  owner.value = 6;
  EXPECT_EQ(owner.buffer.read(), Ints{5});
}

TEST(Launch, OverloadsAndTemplatesResolve) {
  const Buffer<int> out(6);
  overloaded<<<1, 1>>>(out.get(), 1, NULL);
  overloaded<<<1, 1>>>(out.get() + 1, 1.0F, "");
  scaled_size<3><<<1, 1>>>(out.get() + 2, 1.0);
  // clang-format off
  (scaled_size<1 << 2, short>) << <std::integral_constant<int, 1>::value, 64 >> 6 >> >(out.get() + 3, 1);
  // clang-format on
  if (out.get() != nullptr) sum<<<1, 1>>>(out.get() + 4, 1, 2L, 3.0);
  scaled_size<(2 > 1), std::add_const_t<int>><<<1, (std::is_same_v<int, int>)>>>(out.get() + 5, 1);
  EXPECT_EQ(out.read(), (Ints{1, 2, 24, 8, 6, 4}));
}

TEST(Launch, APointerIsReadAtTheLaunch) {
  const Buffer<int> out(4);
  void (*kernel)(int*, int) = inner::count_down;
  struct {
    void (*kernels[2])(int*, int);
  } table = {{inner::count_down, sum<int>}};
  int next = 0;
  kernel<<<1, 1>>>(out.get(), 2);
  (*kernel)<<<1, 1>>>(out.get() + 1, 3);
  kernel = nullptr;
  table.kernels[next++]<<<1, 1>>>(out.get() + 2, 4);
  table.kernels[next++]<<<1, 1>>>(out.get() + 3, 4);
  EXPECT_EQ(out.read(), (Ints{1, 2, 3, 4}));
}

// Each instance is cast in one way only, as a kernel stays known once any cast has recorded it.
template <int Instance>
__global__ void untyped(int* out, short value) {
  out[Instance] = value;
}

template <class Kernel>
cudaError_t launch_any(Kernel kernel, void** arguments) {
  return cudaLaunchKernel((void*)kernel, 1, 1, arguments, 0, nullptr);
}

TEST(Launch, KernelsLaunchThroughVoidPointers) {
  const Buffer<int> out(6);
  int* pointer = out.get();
  short value = 9;
  void* arguments[] = {&pointer, &value};
  static const void* const kernels[] = {(void*)untyped<0>, (const void*)&untyped<1>,
                                        reinterpret_cast<void*>(untyped<2>), (void*)(untyped<3>)};
  for (const void* kernel : kernels) EXPECT_OK(cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
  EXPECT_OK(cudaLaunchKernel(untyped<4>, 1, 1, arguments));
  EXPECT_OK(launch_any(untyped<5>, arguments));
  value = 0;
  EXPECT_EQ(out.read(), Ints(6, 9));
  expect_error(cudaLaunchKernel((void*)&value, 1, 1, arguments, 0, nullptr), cudaErrorInvalidDeviceFunction);
}

extern __shared__ __align__(16) char file_scope_bytes[];

template <class T>
__global__ void alias_shared(int* out, int last) {
  extern volatile __shared__ int words[], rows[][4];
  words[last] = 3;
  *out = rows[last / 4][last % 4] + *reinterpret_cast<volatile T*>(file_scope_bytes + last * sizeof(int));
}

TEST(Launch, DynamicSharedArraysAliasAndLargeOnesMustBeAskedFor) {
  constexpr int bytes = 64 << 10;
  const Buffer<int> out(1);
  EXPECT_OK(cudaFuncSetAttribute(alias_shared<int>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes - 1));
  alias_shared<int><<<1, 1, bytes>>>(out.get(), bytes / 4 - 1);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT_OK(cudaFuncSetAttribute(alias_shared<int>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  cudaFuncAttributes attributes{};
  EXPECT_OK(cudaFuncGetAttributes(&attributes, alias_shared<int>));
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, bytes);
  alias_shared<int><<<1, 1, bytes>>>(out.get(), bytes / 4 - 1);
  EXPECT_EQ(out.read(), Ints{6});
}

TEST(Launch, BadShapesAreRefusedAndTheErrorIsClearedByReadingIt) {
  const Buffer<int> out(1);
  const dim3 shapes[][2] = {{0, 1}, {1, 0}, {1, 1025}, {1, {32, 33}}, {1, {1, 1, 65}}, {{1, 65536}, 1}};
  for (const auto& shape : shapes) {
    store<<<shape[0], shape[1]>>>(out.get());
    expect_error(cudaPeekAtLastError(), cudaErrorInvalidConfiguration);
  }
  EXPECT_EQ(out.read(), Ints{0});
}

}  // namespace
