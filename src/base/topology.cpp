#include "weft/base/topology.h"

#include <hwloc.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <tuple>

#include "weft/base/error.h"

namespace weft {
namespace {

using Cpus = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

Cpus to_bitmap(const Locality& locality) {
  Cpus cpus(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &locality.cpus)) hwloc_bitmap_set(cpus.get(), cpu);
  }
  return cpus;
}

class Machine {
 public:
  enum class Detail { cores, devices };

  explicit Machine(Detail detail) {
    hwloc_topology_t made = nullptr;
    check_system(hwloc_topology_init(&made), "start hwloc");
    topology_.reset(made);
    // A GPU may hang from a socket whose cores this process may not use, so the whole machine is described.
    hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING | HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_cache_types_filter(made, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (detail == Detail::devices) {
      // Without operating-system devices, hwloc starts no GPU runtime and opens no display.
      hwloc_topology_set_type_filter(made, HWLOC_OBJ_BRIDGE, HWLOC_TYPE_FILTER_KEEP_ALL);
      hwloc_topology_set_type_filter(made, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    }
    check_system(hwloc_topology_load(made), "read the machine's layout through hwloc");
  }

  hwloc_topology_t get() const { return topology_.get(); }

  // A device that hwloc does not know belongs to the machine as a whole.
  hwloc_obj_t device(const std::string& pci_id) const {
    hwloc_obj_t found = hwloc_get_pcidev_by_busidstring(get(), pci_id.c_str());
    return found != nullptr ? found : hwloc_get_root_obj(get());
  }

  // The smallest part of the machine that holds all of `locality`.
  hwloc_obj_t cover(const Locality& locality) const {
    const Cpus cpus = to_bitmap(locality);
    hwloc_bitmap_and(cpus.get(), cpus.get(), hwloc_topology_get_topology_cpuset(get()));
    hwloc_obj_t found = hwloc_get_obj_covering_cpuset(get(), cpus.get());
    return found != nullptr ? found : hwloc_get_root_obj(get());
  }

 private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology_{nullptr, hwloc_topology_destroy};
};

std::vector<hwloc_obj_t> path_from_root(hwloc_obj_t object) {
  std::vector<hwloc_obj_t> path;
  for (; object != nullptr; object = object->parent) path.push_back(object);
  std::ranges::reverse(path);
  return path;
}

// How far down the tree two objects part: deeper for one socket than for two, and deeper still for one PCIe switch.
int nearness(hwloc_obj_t one, hwloc_obj_t other) {
  const auto first = path_from_root(one);
  const auto second = path_from_root(other);
  return static_cast<int>(std::ranges::mismatch(first, second).in1 - first.begin());
}

// The allowed hardware threads of each core, or each by itself, in the machine's order.
std::vector<Locality> allowed_units(const Machine& machine, hwloc_obj_type_t type, const Locality& allowed) {
  std::vector<Locality> units;
  for (hwloc_obj_t unit = nullptr; (unit = hwloc_get_next_obj_by_type(machine.get(), type, unit)) != nullptr;) {
    Locality part;
    for (int cpu = hwloc_bitmap_first(unit->cpuset); cpu >= 0; cpu = hwloc_bitmap_next(unit->cpuset, cpu)) {
      if (CPU_ISSET(cpu, &allowed.cpus)) CPU_SET(cpu, &part.cpus);
    }
    if (CPU_COUNT(&part.cpus) > 0) units.push_back(part);
  }
  return units;
}

}  // namespace

Locality own_locality() {
  Locality own;
  // It fails on a machine with more hardware threads than the set holds; the process then counts as unbound.
  if (sched_getaffinity(0, sizeof own.cpus, &own.cpus) < 0) std::memset(&own.cpus, 0xff, sizeof own.cpus);
  return own;
}

int nearest_device(std::span<const std::string> pci_ids, std::span<const Locality> local_pes, int local_rank) {
  if (pci_ids.empty() || local_rank < 0 || local_rank >= std::ssize(local_pes)) {
    throw Error("cannot choose among {} GPUs for PE {} of {} on a host", pci_ids.size(), local_rank, local_pes.size());
  }
  if (pci_ids.size() == 1) return 0;

  const Machine machine(Machine::Detail::devices);
  std::vector<std::tuple<int, int, int>> pairs;  // nearest first, then by PE and GPU
  for (int pe = 0; pe < std::ssize(local_pes); ++pe) {
    hwloc_obj_t cores = machine.cover(local_pes[pe]);
    for (int gpu = 0; gpu < std::ssize(pci_ids); ++gpu) {
      pairs.emplace_back(-nearness(cores, machine.device(pci_ids[gpu])), pe, gpu);
    }
  }
  std::ranges::sort(pairs);

  // Every PE plays the same rounds, in each of which a GPU is given out once.
  std::vector<bool> served(local_pes.size());
  for (;;) {
    std::vector<bool> taken(pci_ids.size());
    for (const auto& [distance, pe, gpu] : pairs) {
      if (served[pe] || taken[gpu]) continue;
      if (pe == local_rank) return gpu;
      served[pe] = taken[gpu] = true;
    }
  }
}

std::vector<int> rank_cards(std::span<const std::string> pci_ids, const std::optional<std::string>& gpu_pci_id,
                            int local_rank, const Locality& caller) {
  std::vector<int> order(pci_ids.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() < 2) return order;

  const Machine machine(Machine::Detail::devices);
  hwloc_obj_t origin = gpu_pci_id ? machine.device(*gpu_pci_id) : machine.cover(caller);
  const auto distance = [&](int card) { return -nearness(origin, machine.device(pci_ids[card])); };
  std::ranges::stable_sort(order, {}, distance);
  for (auto first = order.begin(); first != order.end();) {
    const auto last = std::ranges::upper_bound(order, distance(*first), {}, distance);
    std::rotate(first, first + local_rank % (last - first), last);
    first = last;
  }
  return order;
}

std::vector<Locality> share_cores(const Locality& allowed, int pes) {
  if (pes == 1) return {allowed};
  if (pes > CPU_COUNT(&allowed.cpus)) return {};

  const Machine machine(Machine::Detail::cores);
  std::vector<Locality> units = allowed_units(machine, HWLOC_OBJ_CORE, allowed);
  if (std::ssize(units) < pes) units = allowed_units(machine, HWLOC_OBJ_PU, allowed);
  if (std::ssize(units) < pes) return {};

  std::vector<Locality> shares(pes);
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    cpu_set_t& share = shares[unit * pes / units.size()].cpus;
    CPU_OR(&share, &share, &units[unit].cpus);
  }
  return shares;
}

}  // namespace weft
