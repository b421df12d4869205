// Finding the job that a program names in shmemx_init_attr.
#pragma once

#include <memory>

#include "shmem/init_attr.h"
#include "weft/bootstrap/bootstrap.h"

namespace weft::api {

// The program's MPI. Handles are ints in some and pointers in others.
struct Mpi {
  weft_mpi_function comm_rank;
  weft_mpi_function comm_size;
  weft_mpi_function bcast;
  size_t handle_bytes;
  uintptr_t byte_type;
};

// With no flags, the launcher's job.
std::shared_ptr<Bootstrap> join(unsigned flags, const shmemx_init_attr_t* attr, const Mpi& mpi);

}  // namespace weft::api
