/* NVSHMEM's calls that are not rows of Weft's tables: other spellings, and hints that Weft has no use for. */
#ifndef WEFT_SHMEM_NVSHMEM_HABITS_H
#define WEFT_SHMEM_NVSHMEM_HABITS_H

#if WEFT_KERNELS
#define WEFT_ANYWHERE __host__ __device__ inline
#else
#define WEFT_ANYWHERE static __inline
#endif

#define nvshmem_sync nvshmem_team_sync
#define nvshmemx_collective_launch shmemx_collective_launch
#define nvshmemx_collective_launch_query_gridsize shmemx_collective_launch_query_gridsize
#define nvshmemx_double2_maxloc_reduce_block shmemx_double2_maxloc_reduce_block

/* A flush frees the sources of non-blocking puts, as a quiet does. */
#define nvshmemx_flush nvshmem_quiet
#define nvshmemx_flush_warp nvshmemx_quiet_warp
#define nvshmemx_flush_block nvshmemx_quiet_block
#define nvshmemx_flush_on_stream nvshmemx_quiet_on_stream

#if !defined(__CUDACC_RTC__)
/* NVSHMEM's programs choose their GPU after init. */
#define nvshmemx_init_attr(flags, attr) weft_init_attr(WEFT_GPU_LATER, flags, attr, WEFT_MPI_BY(MPI_VERSION))
#define nvshmemx_hostlib_init_attr nvshmemx_init_attr

static __inline void nvshmem_init(void) { weft_init_attr(WEFT_GPU_LATER, 0, NULL, WEFT_WITHOUT_MPI); }

static __inline int nvshmem_init_thread(int requested, int* provided) {
  (void)requested;
  nvshmem_init();
  shmem_query_thread(provided);
  return 0;
}

#ifdef __cplusplus
inline int nvshmemx_team_init(nvshmem_team_t* team, nvshmem_team_config_t* config, long config_mask, int npes,
                              int pe_idx_in_team) {
  return shmemx_team_join(config->uniqueid, npes, pe_idx_in_team, config, config_mask & SHMEM_TEAM_NUM_CONTEXTS, team);
}
#endif

#if defined(__CUDACC__)
typedef struct {
  cudaLaunchConfig_t cuda_config;
} nvshmemx_collective_launch_attr_t;

/* The program's attributes, and the one that has CUDA refuse a grid that cannot be resident. */
static inline int nvshmemx_collective_launch_attr(const nvshmemx_collective_launch_attr_t* attr, const void* func,
                                                  void** args) {
  cudaLaunchAttribute attributes[32] = {};
  cudaLaunchConfig_t config = attr->cuda_config;
  if (config.numAttrs >= 32) return cudaErrorInvalidValue;
  for (unsigned i = 0; i < config.numAttrs; ++i) attributes[i] = config.attrs[i];
  attributes[config.numAttrs].id = cudaLaunchAttributeCooperative;
  attributes[config.numAttrs++].val.cooperative = 1;
  config.attrs = attributes;
  return cudaLaunchKernelExC(&config, func, args);
}
#endif

/* Any local buffer is a legal operand as it is. */
static __inline int nvshmemx_buffer_register(void* addr, size_t length) { return (void)addr, (void)length, 0; }
static __inline int nvshmemx_buffer_unregister(void* addr) { return (void)addr, 0; }
static __inline void nvshmemx_buffer_unregister_all(void) {}
#endif

WEFT_ANYWHERE void nvshmem_info_get_version(int* major, int* minor) {
  *major = NVSHMEM_MAJOR_VERSION;
  *minor = NVSHMEM_MINOR_VERSION;
}

WEFT_ANYWHERE void nvshmem_info_get_name(char* name) {
  memcpy(name, NVSHMEM_VENDOR_STRING, sizeof(NVSHMEM_VENDOR_STRING));
}

WEFT_ANYWHERE void nvshmemx_vendor_get_version_info(int* major, int* minor, int* patch) {
  *major = NVSHMEM_VENDOR_MAJOR_VERSION;
  *minor = NVSHMEM_VENDOR_MINOR_VERSION;
  *patch = NVSHMEM_VENDOR_PATCH_VERSION;
}

WEFT_ANYWHERE const char* nvshmemx_status_string(int status) {
  return status == NVSHMEMX_SUCCESS ? "NVSHMEMX_SUCCESS" : "an error";
}

/* Transfers need no shared memory. */
WEFT_ANYWHERE int nvshmemx_ask_smem(nvshmemx_smem_amount_t amount) { return (void)amount, 0; }
WEFT_ANYWHERE void nvshmemx_give_smem(void* smem, size_t nbytes) { (void)smem, (void)nbytes; }
WEFT_ANYWHERE void nvshmemx_release_smem(void) {}

/* Bursts are batched in or out of a region, so none is ever active. */
WEFT_ANYWHERE int nvshmemx_region_start(nvshmemx_region_handle_t* handle, const nvshmemx_region_attrs_t* attrs) {
  return (void)attrs, *handle = 0, 0;
}
WEFT_ANYWHERE int nvshmemx_region_stop(nvshmemx_region_handle_t handle) { return (void)handle, 0; }
WEFT_ANYWHERE int nvshmemx_region_is_active(uint32_t hints, int* active) { return (void)hints, *active = 0, 0; }
#if WEFT_KERNELS
#define nvshmemx_region_start_block(handle, attrs) (__syncthreads(), nvshmemx_region_start(handle, attrs))
#define nvshmemx_region_stop_block(handle) (__syncthreads(), nvshmemx_region_stop(handle))
#endif

#endif
