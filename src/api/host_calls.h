// The bodies of the call table's host-only rows.
#pragma once

#include "shmem/types.h"
#include "weft/api/joining.h"

namespace weft::api {

// lifecycle.cpp
void init();
int init(bool gpu_later, unsigned flags, const shmemx_init_attr_t* attr, const Mpi& mpi);
int init_thread(int requested, int* provided);
void start_pes(int unused);
void finalize();
void query_thread(int* provided);
void query_initialized(int* initialized);
void info_get_version(int* major, int* minor);
void info_get_name(char* name);
int my_pe();
int n_pes();

// joining.cpp
int get_unique_id(shmemx_uniqueid_t* id);
int set_unique_id(int rank, int size, const shmemx_uniqueid_t* id, shmemx_init_attr_t* attr);
int set_communicator(void* communicator, shmemx_init_attr_t* attr);

// modules.cpp
void refresh_views();
int attach_module(void* handle, bool is_library);
int detach_module(void* handle);

// memory.cpp
void* host_malloc(size_t bytes, long hints = 0);
void* host_calloc(size_t count, size_t size);
void* host_align(size_t alignment, size_t bytes);
void* device_malloc(size_t bytes);
void* device_calloc(size_t count, size_t size);
void* device_align(size_t alignment, size_t bytes);
void* reallocate(void* block, size_t bytes);
void release(void* block);

// contexts.cpp
int create_context(shmem_team_t team, long options, shmem_ctx_t* ctx);
void destroy_context(shmem_ctx_t ctx);
int context_team(shmem_ctx_t ctx, shmem_team_t* team);
void start_session(shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t* config, long config_mask);
void stop_session(shmem_ctx_t ctx);

// teams.cpp
int split_strided(shmem_team_t parent, int start, int stride, int size, const shmem_team_config_t* config, long mask,
                  shmem_team_t* team);
int split_2d(shmem_team_t parent, int xrange, const shmem_team_config_t* x_config, long x_mask, shmem_team_t* x_team,
             const shmem_team_config_t* y_config, long y_mask, shmem_team_t* y_team);
int new_team_id(uint64_t* id);
int join_team(uint64_t id, int size, int rank, const shmem_team_config_t* config, long mask, shmem_team_t* team);
void destroy_team(shmem_team_t team);

// inline_calls.cpp: whether a profiling tool defines any call that shmem.h has inline.
bool inline_calls_are_replaced();

}  // namespace weft::api
