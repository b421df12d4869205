// A flow of control with a stack of its own, which runs only when another switches to it.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <vector>

#include "weft/simt/sanitizer.h"

namespace simt {

// Built on Boost.Context's lowest layer: its fiber class tells AddressSanitizer nothing unless Boost is rebuilt.
class Fibre {
 public:
  using Transfer = boost::context::detail::transfer_t;

  // Stands for the OS thread's own stack.
  Fibre() = default;

  // Fibres are made once and shared by all OS threads, as a guarded stack costs a thousand times a switch.
  // Returns null when the system has no more stacks to give.
  static Fibre* take();
  static void give_back(std::vector<Fibre*>& fibres);

  // The next switch to this fibre calls `entry`, which begins with arrive() and ends with leave_for().
  void restart(void (*entry)(Transfer)) {
    context_ =
        boost::context::detail::make_fcontext(static_cast<char*>(const_cast<void*>(bottom_)) + size_, size_, entry);
  }

  static void arrive(Transfer transfer, void* fake_stack = nullptr) {
    auto& from = *static_cast<Fibre*>(transfer.data);
    from.context_ = transfer.fctx;
    if (under_sanitizer()) __sanitizer_finish_switch_fiber(fake_stack, &from.bottom_, &from.size_);
  }

  void switch_to(Fibre& next) {
    void* fake_stack = nullptr;
    if (under_sanitizer()) __sanitizer_start_switch_fiber(&fake_stack, next.bottom_, next.size_);
    const Transfer transfer = boost::context::detail::jump_fcontext(next.context_, this);
    arrive(transfer, fake_stack);
  }

  [[noreturn]] void leave_for(Fibre& next) {
    if (under_sanitizer()) __sanitizer_start_switch_fiber(nullptr, next.bottom_, next.size_);
    boost::context::detail::jump_fcontext(next.context_, this);
    __builtin_unreachable();
  }

  // Starts to fetch what a switch to this fibre reads first.
  void prefetch() const {
    for (int offset = 0; offset < 192; offset += 64) __builtin_prefetch(static_cast<const char*>(context_) + offset);
  }

  // For a fibre that will never be resumed.
  void discard_frames() { unpoison(bottom_, size_); }

  bool holds(const void* address) const {
    return static_cast<std::size_t>(static_cast<const char*>(address) - static_cast<const char*>(bottom_)) < size_;
  }

 private:
  boost::context::detail::fcontext_t context_ = nullptr;
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace simt
