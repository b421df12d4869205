// Where kernels ring. That is the card's register if the GPU's driver maps it. Otherwise it is a word of host memory
// for each queue, which a thread copies to the register.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "weft/base/gpu.h"

namespace weft::transport::mlx5 {

class Doorbells {
 public:
  // `one` is any of the registers, which share a page. Throws if WEFT_MLX5_DOORBELL=gpu cannot be had.
  Doorbells(Gpu& gpu, std::uint64_t* one, std::size_t most_queues);
  ~Doorbells();
  Doorbells(const Doorbells&) = delete;
  Doorbells& operator=(const Doorbells&) = delete;

  // Gives the address at which kernels ring one more queue.
  std::uint64_t* add(std::uint64_t* in_card);

  bool are_relayed() const { return words_ != nullptr; }

 private:
  void relay(const std::stop_token& stop);

  Gpu& gpu_;
  char* const page_;
  char* mapped_page_ = nullptr;

  std::uint64_t* words_ = nullptr;
  std::vector<std::uint64_t*> registers_;
  std::atomic<std::size_t> count_ = 0;
  std::jthread thread_;
};

}  // namespace weft::transport::mlx5
