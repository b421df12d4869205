// An ordered queue of work, with an OS thread of its own.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "weft/simt/memory.h"
#include "weft/simt/waiting.h"

namespace simt {

class Stream;
using Work = std::function<void()>;

// A place in a stream: the end of all the work that was there at some moment. By default, one that has been reached.
struct Marker {
  std::shared_ptr<Stream> stream;
  std::uint64_t count = 0;

  bool is_reached() const;
  void wait() const;
};
using Markers = std::vector<Marker>;

class Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(Device& device, unsigned flags, int priority = 0) : device(device), flags(flags), priority(priority) {}

  // Empty work only waits. Work is dropped once a kernel has failed on the device.
  Marker submit(Work work, Markers after);
  Marker end() { return {shared_from_this(), submitted_.value()}; }
  bool is_idle() const { return done_.value() >= submitted_.value(); }

  // Lets the thread end after the work that is there.
  void close();
  bool is_closed() const { return closed_; }

  Device& device;
  const unsigned flags;
  const int priority;

 private:
  friend Marker;

  struct Item {
    Work work;
    Markers after;
    std::optional<GpuAtWork> at_work;
  };

  void serve();

  std::mutex mutex_;
  std::deque<Item> items_;
  std::atomic<bool> closed_ = false;
  Counter submitted_;
  Counter done_;
};

inline bool Marker::is_reached() const { return !stream || stream->done_.value() >= count; }

inline void Marker::wait() const {
  if (stream) stream->done_.wait_for(count);
}

}  // namespace simt
