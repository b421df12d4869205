#include "weft/transport/mlx5/doorbells.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "weft/base/error.h"
#include "weft/base/log.h"
#include "weft/base/settings.h"
#include "weft/platform/host.h"

namespace weft::transport::mlx5 {
namespace {

using namespace std::chrono_literals;
using platform::Host;

// A kernel cannot wake the thread, and one that has rung is likely to ring again soon.
constexpr std::chrono::nanoseconds kSpin = 2ms;
constexpr std::chrono::nanoseconds kLongestNap = 1ms;

char* page_of(std::uint64_t* address) {
  return reinterpret_cast<char*>(address) - reinterpret_cast<std::uintptr_t>(address) % getpagesize();
}

}  // namespace

Doorbells::Doorbells(Gpu& gpu, std::uint64_t* one, std::size_t most_queues) : gpu_(gpu), page_(page_of(one)) {
  if (settings().mlx5_doorbell != "cpu") {
    try {
      mapped_page_ = static_cast<char*>(gpu.map_registers(page_, getpagesize()));
      return;
    } catch (const Error& error) {
      const std::string cause = fmt::format(
          "the GPU's driver will not map the card's doorbell ({}); load the nvidia module with "
          "NVreg_RegistryDwords=\"PeerMappingOverride=1;\"",
          error.what());
      if (settings().mlx5_doorbell == "gpu") throw Error("{}, or unset WEFT_MLX5_DOORBELL", cause);
      log_debug("a CPU thread rings for kernels, as {}", cause);
    }
  }
  words_ = static_cast<std::uint64_t*>(gpu.allocate_pinned(most_queues * sizeof(std::uint64_t)));
  registers_.resize(most_queues);
  thread_ = std::jthread([this](const std::stop_token& stop) { relay(stop); });
}

Doorbells::~Doorbells() {
  if (mapped_page_ != nullptr) gpu_.unmap_registers(page_);
}

std::uint64_t* Doorbells::add(std::uint64_t* in_card) {
  if (!are_relayed()) {
    if (page_of(in_card) != page_) throw Error("libmlx5 has put the doorbells of one thread domain on several pages");
    return reinterpret_cast<std::uint64_t*>(mapped_page_ + (reinterpret_cast<char*>(in_card) - page_));
  }
  const std::size_t index = count_.load(std::memory_order_relaxed);
  registers_.at(index) = in_card;
  // Pairs with the acquire in relay().
  count_.store(index + 1, std::memory_order_release);
  return &words_[index];
}

// A word holds its request's index, so it differs from the last one copied. Those in between may be skipped, as a
// doorbell stands for all before it.
void Doorbells::relay(const std::stop_token& stop) {
  std::vector<std::uint64_t> copied(registers_.size());
  auto last_ring = std::chrono::steady_clock::time_point();
  while (!stop.stop_requested()) {
    const auto now = std::chrono::steady_clock::now();
    for (std::size_t i = 0, count = count_.load(std::memory_order_acquire); i < count; ++i) {
      // Pairs with the fence between a kernel's record and its doorbell, and hands that order on to the card.
      const std::uint64_t word = Host::load_acquire(&words_[i]);
      if (word == std::exchange(copied[i], word)) continue;
      Host::device_fence();
      Host::store_to_device(registers_[i], word);
      last_ring = now;
    }
    if (now - last_ring < kSpin)
      sched_yield();
    else
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>((now - last_ring) / 8, kLongestNap));
  }
}

}  // namespace weft::transport::mlx5
