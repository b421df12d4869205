#include "weft/api/joining.h"

#include <cstring>

#include "weft/api/host_calls.h"
#include "weft/base/error.h"
#include "weft/bootstrap/unique_id.h"
#include "weft/platform/words.h"

namespace weft::api {
namespace {

// The communicator only carries a unique id, so the job does not depend on MPI afterwards.
template <class Handle>
std::shared_ptr<Bootstrap> join_communicator(const Mpi& mpi, const void* communicator) {
  Handle comm{};
  std::memcpy(&comm, communicator, sizeof(comm));
  const auto check = [](int code) {
    if (code != 0) throw Error("MPI returned error {} for the communicator", code);
  };
  int rank = 0;
  int size = 0;
  check(reinterpret_cast<int (*)(Handle, int*)>(mpi.comm_rank)(comm, &rank));
  check(reinterpret_cast<int (*)(Handle, int*)>(mpi.comm_size)(comm, &size));
  UniqueId id = rank == 0 ? make_unique_id() : UniqueId{};
  check(reinterpret_cast<int (*)(void*, int, Handle, int, Handle)>(mpi.bcast)(
      &id, sizeof(id), static_cast<Handle>(mpi.byte_type), 0, comm));
  return join_by_id(id, rank, size);
}

}  // namespace

std::shared_ptr<Bootstrap> join(unsigned flags, const shmemx_init_attr_t* attr, const Mpi& mpi) {
  if (flags == 0) return join_launched_job();
  if (flags == SHMEMX_INIT_WITH_UNIQUEID) {
    if (attr == nullptr || attr->id == nullptr) throw Error("the attributes have no unique id");
    return join_by_id(bit_cast<UniqueId>(*attr->id), attr->rank, attr->nranks);
  }
  if (flags != SHMEMX_INIT_WITH_MPI_COMM) {
    throw Error("the flags are {}, but must be 0, SHMEMX_INIT_WITH_MPI_COMM or SHMEMX_INIT_WITH_UNIQUEID", flags);
  }
  if (attr == nullptr || attr->mpi_comm == nullptr) throw Error("the attributes have no communicator");
  if (mpi.bcast == nullptr) throw Error("to start from a communicator, include mpi.h in the file that makes this call");
  return mpi.handle_bytes == sizeof(int) ? join_communicator<int>(mpi, attr->mpi_comm)
                                         : join_communicator<uintptr_t>(mpi, attr->mpi_comm);
}

int get_unique_id(shmemx_uniqueid_t* id) {
  *id = bit_cast<shmemx_uniqueid_t>(make_unique_id());
  return 0;
}

int set_unique_id(int rank, int size, const shmemx_uniqueid_t* id, shmemx_init_attr_t* attr) {
  attr->id = id;
  attr->rank = rank;
  attr->nranks = size;
  return 0;
}

int set_communicator(void* communicator, shmemx_init_attr_t* attr) {
  attr->mpi_comm = communicator;
  return 0;
}

}  // namespace weft::api
