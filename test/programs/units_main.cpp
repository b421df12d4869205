// Runs the kernels of two files of its own, a linked library, and one that it loads and unloads while the job runs.
#include <dlfcn.h>
#include <shmemx.h>

#include <cstdio>
#include <initializer_list>

extern "C" int first(int* sum);
extern "C" int second(int* sum);
extern "C" int linked(int* sum);

int main(int /*argc*/, char** argv) {
  shmem_init();
  int* const sum = static_cast<int*>(shmemx_device_calloc(1, sizeof(int)));
  int failures = first(sum) + second(sum) + linked(sum);
  for (const size_t growth : {100 << 20, 200 << 20}) {
    void* const library = dlopen(argv[1], RTLD_NOW);
    if (library == nullptr) return 1;
    failures += reinterpret_cast<int (*)(int*)>(dlsym(library, "loaded"))(sum);
    dlclose(library);
    shmemx_device_malloc(growth);
  }
  shmemx_barrier_all_on_stream(nullptr);
  if (shmem_my_pe() == 0) std::printf("%d\n", shmemx_int_g_on_stream(sum, 0, nullptr));
  shmem_finalize();
  return failures;
}
