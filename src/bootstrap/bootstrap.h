// Who is in the job, and a first way to talk: slow, but there before any memory is shared.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace weft {

class Bootstrap {
 public:
  virtual ~Bootstrap() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // "oshrun", "PMIx", "none"...
  virtual std::string_view name() const = 0;

  // Collective. Every PE gives the same number of bytes, and `all` receives them in rank order.
  virtual void allgather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) = 0;

  // Ends every PE, and has the launcher return `status`. If several PEs call it, one message is printed; an empty
  // one never is. Any thread may call it, also while another is in an allgather. Flushes stdio, runs no exit handler.
  [[noreturn]] virtual void end_job(int status, std::string_view message) = 0;

  template <class T>
  std::vector<T> allgather(const T& mine) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
    std::vector<T> all(size());
    allgather_bytes(std::as_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }

  void barrier() { allgather('\0'); }
};

// Joins the job that the launcher started; with no launcher, a job of one PE. Collective. Dropping the result leaves
// the job, and a PE that exits while it holds it ends the job. A process may join again after it has left.
std::shared_ptr<Bootstrap> join_launched_job();

// For a mistake made outside a job, before shmem_init: the rank that the launcher gave this process, and an end
// like Bootstrap::end_job that waits for no other PE to join.
int launched_rank();
[[noreturn]] void end_launched_job(int status, std::string_view message);

}  // namespace weft
