// The schedules that this PE has loaded, from WEFT_SCHEDULES or by hand. They last as long as the job.
#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "weft/base/gpu.h"
#include "weft/collectives/request.h"
#include "weft/core/peers.h"
#include "weft/schedule/compile.h"
#include "weft/wire/team_view.h"

namespace weft::core {

class Schedules {
 public:
  struct Loaded {
    schedule::Compiled compiled;
    ScheduleView on_host{};
    const ScheduleView* on_gpu = nullptr;
    const std::uint32_t* verdicts = nullptr;  // of grids
  };

  // Collective. Loads those of WEFT_SCHEDULES, which must be the same on all PEs.
  explicit Schedules(Peers& peers);

  // Copies all to the GPU, and later ones as they are loaded.
  void attach(Gpu& gpu);

  // The first of WEFT_SCHEDULES, or null.
  const ScheduleView* offered_on_host() const { return offered_ != 0 ? &loaded_[0].on_host : nullptr; }
  const ScheduleView* offered_on_gpu() const { return offered_ != 0 ? loaded_[0].on_gpu : nullptr; }

  // Returns a handle.
  int load(const std::string& path);
  const Loaded& find(int handle);

  // For SHMEM_DEBUG: says which schedule serves the call and why each before it does not, once for each case.
  // Returns whether one does.
  bool explain(const TeamView& team, const collectives::Request& request, std::string_view call);

  // The same for the collectives of grids so far, as kernels cannot print.
  void explain_grids();

 private:
  void load_offered(const std::string& path);
  void upload(Loaded& loaded, const ScheduleView* next);

  std::mutex lock_;
  std::deque<Loaded> loaded_;  // by handle
  int offered_ = 0;            // the first so many
  Gpu* gpu_ = nullptr;
  std::set<std::string> explained_;
};

}  // namespace weft::core
