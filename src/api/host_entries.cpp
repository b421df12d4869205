#include <fmt/core.h>

#include "shmem/extension_table.h"
#include "weft/api/entry.h"
#include "weft/api/host_calls.h"
#include "weft/core/ending.h"
#include "weft/core/report.h"
#include "weft/core/units.h"

void weft::api::fail(const char* call, const std::exception& error) noexcept { core::fail_job(call, error.what()); }

WEFT_HOST_CALLS(WEFT_EXPORT_HOST, shmem)
WEFT_UNPREFIXED_CALLS(WEFT_EXPORT_HOST, )
WEFT_HOST_EXTENSIONS(WEFT_EXPORT_EXTENSION, shmemx)
WEFT_SET_UP_EXTENSIONS(WEFT_EXPORT_EXTENSION, shmemx)

WEFT_EXPORT_AS(weft_init_attr, shmemx_init_attr, int,
               (int gpu, unsigned flags, const shmemx_init_attr_t* attr, weft_mpi_function comm_rank,
                weft_mpi_function comm_size, weft_mpi_function bcast, size_t handle_bytes, uintptr_t mpi_byte),
               weft::api::init(gpu == WEFT_GPU_LATER, flags, attr,
                               {comm_rank, comm_size, bcast, handle_bytes, mpi_byte}))

// It means something only to a profiling tool.
WEFT_EXPORT_PROFILED(shmem_pcontrol, void, (int level, ...), (level), void())

WEFT_EXPORT_AS(weft_add_unit, loading kernels, void, (const weft::Unit* unit), weft::core::add_unit(*unit))
WEFT_EXPORT_AS(weft_remove_unit, unloading kernels, void, (const weft::Unit* unit), weft::core::remove_unit(*unit))
WEFT_EXPORT_AS(weft_fail_in_kernel, a kernel, void, (const char* call, const char* cause),
               weft::core::fail_job(fmt::format("{} in a kernel", call), cause))
WEFT_EXPORT_AS(weft_print_info, weft_print_info, void, (), fmt::print("{}", weft::core::describe_host()))
WEFT_EXPORT_AS(weft_describe_pe, weft_describe_pe, void, (char* text, size_t size),
               void(std::snprintf(text, size, "%s", weft::core::describe_pe(weft::core::Job::current()).c_str())))
