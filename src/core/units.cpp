#include "weft/core/units.h"

#include <cstdlib>
#include <mutex>
#include <vector>

#include "weft/base/error.h"

namespace weft::core {
namespace {

struct Registry {
  std::mutex lock;
  std::vector<const Unit*> units;
  Gpu* gpu = nullptr;  // while a view is published
  KernelView view{};
};

// Never destroyed: units leave while the process exits.
Registry& registry() {
  static Registry& only = *new Registry;
  return only;
}

}  // namespace

void add_unit(const Unit& unit) {
  Registry& all = registry();
  const std::lock_guard lock(all.lock);
  // CUDA reads this when it starts. A lazy load waits for running kernels, which may be waiting for the one it loads.
  if (all.units.empty()) setenv("CUDA_MODULE_LOADING", "EAGER", 0);
  if (!all.units.empty() && std::string_view(unit.backend) != all.units.front()->backend) {
    throw Error("this program has files built with --backend={} and with --backend={}", all.units.front()->backend,
                unit.backend);
  }
  all.units.push_back(&unit);
  if (all.gpu != nullptr) all.gpu->publish_to(unit, all.view);
}

void remove_unit(const Unit& unit) {
  const std::lock_guard lock(registry().lock);
  std::erase(registry().units, &unit);
}

std::optional<std::string> backend_of_units() {
  const std::lock_guard lock(registry().lock);
  if (registry().units.empty()) return std::nullopt;
  return registry().units.front()->backend;
}

void publish_view(Gpu& gpu, const KernelView& view) {
  Registry& all = registry();
  const std::lock_guard lock(all.lock);
  gpu.publish(view, all.units);
  all.gpu = &gpu;
  all.view = view;
}

void withdraw_view(Gpu& gpu) {
  Registry& all = registry();
  const std::lock_guard lock(all.lock);
  all.gpu = nullptr;
  gpu.publish({}, all.units);
}

}  // namespace weft::core
