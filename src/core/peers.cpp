#include "weft/core/peers.h"

#include "weft/base/error.h"
#include "weft/base/settings.h"

namespace weft::core {
namespace {

bool is_crowded(const Locality& own, const std::vector<Locality>& local_pes) {
  const auto rivals = std::ranges::count_if(local_pes, [&](const Locality& other) {
    cpu_set_t common;
    CPU_AND(&common, &own.cpus, &other.cpus);
    return CPU_COUNT(&common) > 0;
  });
  return rivals > CPU_COUNT(&own.cpus);
}

}  // namespace

Peers::Peers(Bootstrap& bootstrap)
    : bootstrap_(bootstrap), my_pe_(bootstrap.rank()), n_pes_(bootstrap.size()), neighbours_(bootstrap) {
  // What must be the same everywhere, or PEs would map and allocate differently.
  struct Shared {
    int near;
    std::size_t symmetric_size;
    std::size_t gpu_reserve;
    Locality locality;
  };
  const Shared mine{settings().near.value_or(n_pes_), settings().symmetric_size.value_or(SIZE_MAX),
                    settings().gpu_reserve.value_or(0), own_locality()};
  const std::vector<Shared> all = bootstrap.allgather(mine);
  for (int pe = 1; pe < n_pes_; ++pe) {
    if (all[pe].near != all[0].near) throw Error("WEFT_NEAR differs between PE 0 and PE {}", pe);
    if (all[pe].symmetric_size != all[0].symmetric_size) {
      throw Error("SHMEM_SYMMETRIC_SIZE differs between PE 0 and PE {}", pe);
    }
    if (all[pe].gpu_reserve != all[0].gpu_reserve)
      throw Error("NVSHMEM_SYMMETRIC_SIZE differs between PE 0 and PE {}", pe);
  }

  const int group = std::max(mine.near, 1);
  for (const int pe : neighbours_.pes()) {
    localities_.push_back(all[pe].locality);
    if (pe / group == my_pe_ / group) near_.push_back(pe);
  }
  crowded_ = is_crowded(mine.locality, localities_);
}

int Peers::local_rank() const {
  return std::ranges::lower_bound(neighbours_.pes(), my_pe_) - neighbours_.pes().begin();
}

void Peers::agree(const std::function<void()>& step) {
  std::string failure;
  try {
    step();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  const std::vector<std::string> all = gather_text(failure);
  const auto first = std::ranges::find_if_not(all, &std::string::empty);
  if (first == all.end()) return;
  if (std::ranges::count(all, *first) == n_pes_) throw Refusal("{}", *first);
  throw Refusal("on PE {}, {}", first - all.begin(), *first);
}

std::vector<std::string> Peers::gather_text(std::string mine) {
  const std::vector<std::size_t> lengths = bootstrap_.allgather(mine.size());
  const std::size_t longest = std::ranges::max(lengths);
  std::vector<std::string> texts(n_pes_);
  if (longest == 0) return texts;

  mine.resize(longest);
  std::string all(longest * n_pes_, '\0');
  bootstrap_.allgather_bytes(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)));
  for (int pe = 0; pe < n_pes_; ++pe) texts[pe] = all.substr(pe * longest, lengths[pe]);
  return texts;
}

}  // namespace weft::core
