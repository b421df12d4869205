// Contexts and virtual memory. The test's environment gives two devices of 64 MiB.
#include <cuda.h>
#include <cuda_runtime.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <thread>

namespace {

#define EXPECT_DONE(call) EXPECT_EQ(static_cast<int>(call), 0)

constexpr size_t granule = 2 << 20;
constexpr auto by_descriptor = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

size_t free_bytes() {
  size_t free = 0;
  size_t total = 0;
  EXPECT_DONE(cudaMemGetInfo(&free, &total));
  return free;
}

class Driver : public testing::Test {
 protected:
  Driver() {
    EXPECT_DONE(cudaSetDevice(0));
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.requestedHandleTypes = by_descriptor;
    properties.location = access.location;
    EXPECT_DONE(cuMemAddressReserve(&base, 4 * granule, 8 * granule, 0, 0));
    EXPECT_DONE(cuMemCreate(&handle, granule, &properties, 0));
  }
  ~Driver() override {
    EXPECT_DONE(cuMemRelease(handle));
    EXPECT_DONE(cuMemAddressFree(base, 4 * granule));
    cudaGetLastError();
  }

  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemAllocationProp properties{};
  CUdeviceptr base = 0;
  CUmemGenericAllocationHandle handle = 0;
};

TEST_F(Driver, AnImportedAllocationIsTheSameMemoryAndNeedsAccessFirst) {
  int descriptor = -1;
  CUmemGenericAllocationHandle imported = 0;
  EXPECT_DONE(cuMemExportToShareableHandle(&descriptor, handle, by_descriptor, 0));
  EXPECT_DONE(cuMemImportFromShareableHandle(&imported, pointer(descriptor), by_descriptor));
  close(descriptor);
  EXPECT_DONE(cuMemMap(base, granule, 0, handle, 0));
  EXPECT_DONE(cuMemMap(base + granule, granule, 0, imported, 0));
  EXPECT_DONE(cuMemRelease(imported));

  char text[] = "abcd";
  EXPECT_EQ(cudaMemcpy(pointer(base), text, 4, cudaMemcpyDefault), cudaErrorInvalidValue);
  EXPECT_DONE(cuMemSetAccess(base, 2 * granule, &access, 1));
  EXPECT_DONE(cudaMemcpy(pointer(base + granule - 2), text, 4, cudaMemcpyDefault));
  EXPECT_DONE(cudaMemcpy(text, pointer(base), 2, cudaMemcpyDefault));
  EXPECT_STREQ(text, "cdcd");
  EXPECT_EQ(cudaMemcpy(text, pointer(base + 2 * granule - 2), 4, cudaMemcpyDefault), cudaErrorInvalidValue);

  CUmemorytype type{};
  EXPECT_DONE(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, base + granule));
  EXPECT_EQ(type, CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(cuMemAddressFree(base, 4 * granule), CUDA_ERROR_INVALID_VALUE);
  EXPECT_DONE(cuMemUnmap(base, 2 * granule));
  EXPECT_EQ(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, base), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Driver, SizesAndAddressesMustBeWholeGranulesInAReservation) {
  size_t granularity = 0;
  EXPECT_DONE(cuMemGetAllocationGranularity(&granularity, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  EXPECT_EQ(granularity, granule);
  EXPECT_EQ(base % (8 * granule), 0U);
  CUmemGenericAllocationHandle other = 0;
  EXPECT_EQ(cuMemCreate(&other, 4096, &properties, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemMap(base + 4096, granule, 0, handle, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemMap(base + 4 * granule, granule, 0, handle, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_DONE(cuMemMap(base, granule, 0, handle, 0));
  EXPECT_EQ(cuMemMap(base, granule, 0, handle, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemSetAccess(base, 2 * granule, &access, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_DONE(cuMemUnmap(base, granule));
}

TEST_F(Driver, MemoryRunsOutAndReturnsWithItsLastUse) {
  const size_t rest = free_bytes();
  EXPECT_EQ(rest, (64 << 20) - granule);
  CUmemGenericAllocationHandle other = 0;
  void* memory = nullptr;
  EXPECT_EQ(cuMemCreate(&other, rest + granule, &properties, 0), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cudaMalloc(&memory, SIZE_MAX), cudaErrorMemoryAllocation);
  EXPECT_DONE(cuMemCreate(&other, granule, &properties, 0));
  EXPECT_DONE(cuMemMap(base, granule, 0, other, 0));
  EXPECT_DONE(cuMemRelease(other));
  EXPECT_EQ(cuMemRelease(other), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(free_bytes(), rest - granule);
  EXPECT_DONE(cuMemUnmap(base, granule));
  EXPECT_EQ(free_bytes(), rest);
}

TEST_F(Driver, TheRuntimeAndTheDriverShareEachThreadsContext) {
  std::thread([] {
    CUcontext context = nullptr;
    int device = -1;
    EXPECT_EQ(cuCtxGetDevice(&device), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_DONE(cudaFree(nullptr));
    EXPECT_DONE(cuDevicePrimaryCtxRetain(&context, 1));
    EXPECT_DONE(cuCtxPushCurrent(context));
    EXPECT_DONE(cudaGetDevice(&device));
    EXPECT_EQ(device, 1);
    EXPECT_DONE(cuCtxPopCurrent(nullptr));
    EXPECT_DONE(cuCtxGetDevice(&device));
    EXPECT_EQ(device, 0);
    EXPECT_DONE(cuDevicePrimaryCtxRelease(1));
    EXPECT_EQ(cudaSetDevice(2), cudaErrorInvalidDevice);
  }).join();
}

TEST_F(Driver, DevicesCanBeToldApart) {
  cudaDeviceProp first{};
  cudaDeviceProp second{};
  EXPECT_DONE(cudaGetDeviceProperties(&first, 0));
  EXPECT_DONE(cudaGetDeviceProperties(&second, 1));
  EXPECT_NE(strstr(first.name, "CPU backend"), nullptr);
  EXPECT_NE(memcmp(&first.uuid, &second.uuid, sizeof(first.uuid)), 0);
  char bus_id[16];
  int device = -1;
  EXPECT_DONE(cudaDeviceGetPCIBusId(bus_id, sizeof(bus_id), 1));
  EXPECT_DONE(cudaDeviceGetByPCIBusId(&device, bus_id));
  EXPECT_EQ(device, 1);
}

}  // namespace
