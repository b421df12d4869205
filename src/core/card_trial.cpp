#include "weft/core/card_trial.h"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "weft/core/ending.h"
#include "weft/platform/host.h"

namespace weft::core {
namespace {

using namespace std::chrono_literals;
using platform::Host;
using wire::mlx5::Trial;

// Longer than the card tries to reach a silent peer, which it then reports itself.
constexpr auto kPatience = 15s;

[[noreturn]] void fail(Trial step, int pe, bool hangs) {
  constexpr const char* kSteps[] = {"connection", "write", "read", "atomic", "masked atomic"};
  const char* const advice =
      hangs ? "The card may not hear the GPU's doorbell: try WEFT_MLX5_DOORBELL=cpu"
      : step == Trial::read
          ? "The card may not reach GPU memory: check that ACS and the IOMMU let PCIe devices reach each other"
          : "The card's atomics are not as Weft expects: unset WEFT_TRANSPORT";
  fail_job("the mlx5 transport", fmt::format("a kernel's trial {} to PE {} {}. {}", kSteps[static_cast<int>(step)], pe,
                                             hangs ? fmt::format("has not finished in {} s", kPatience.count())
                                                   : std::string("gave a wrong result"),
                                             advice));
}

}  // namespace

void try_card(Peers& peers, GpuSide& gpu, transport::Engine& engine) {
  auto* const word = static_cast<std::uint64_t*>(gpu.heap().allocate(sizeof(std::uint64_t), 1, Heap::Owner::library));
  auto* const record =
      static_cast<wire::mlx5::TrialRecord*>(gpu.gpu().allocate_pinned(sizeof(wire::mlx5::TrialRecord)));
  const int pe = (peers.my_pe() + 1) % peers.n_pes();
  peers.bootstrap().barrier();
  gpu.gpu().start_card_trial(word, pe, *record);

  // The acquires pair with the kernel's releases.
  const auto step = [&] { return static_cast<Trial>(Host::load_acquire(&record->step)); };
  auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (Host::load_acquire(&record->ended) == 0) {
    // The engine sets its own limit on connecting.
    if (step() == Trial::connect) deadline = std::chrono::steady_clock::now() + kPatience;
    if (const Trial now = step(); now != Trial::passed && std::chrono::steady_clock::now() > deadline)
      fail(now, pe, true);
    if (!engine.progress()) std::this_thread::sleep_for(100us);
  }
  if (step() != Trial::passed) fail(step(), pe, false);
  gpu.gpu().wait_until_idle();
}

}  // namespace weft::core
