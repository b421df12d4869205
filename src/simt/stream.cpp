#include "weft/simt/stream.h"

#include <pthread.h>

#include "weft/simt/failure.h"

namespace simt {

Marker Stream::submit(Work work, Markers after) {
  const std::lock_guard lock(mutex_);
  require(!closed_, cudaErrorInvalidResourceHandle);
  if (submitted_.value() == 0) std::thread([self = shared_from_this()] { self->serve(); }).detach();
  Item& item = items_.emplace_back();
  item.work = std::move(work);
  item.after = std::move(after);
  if (item.work) item.at_work.emplace();
  submitted_.add();
  return end();
}

void Stream::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  if (submitted_.value() == 0) return;
  items_.emplace_back();  // wakes the thread
  submitted_.add();
}

void Stream::serve() {
  pthread_setname_np(pthread_self(), "simt-stream");
  for (bool more = true; more; done_.add()) {
    submitted_.wait_for(done_.value() + 1);
    std::unique_lock lock(mutex_);
    const Item& item = items_.front();
    lock.unlock();

    for (const Marker& marker : item.after) marker.wait();
    if (item.work && !device.has_failed()) item.work();

    // Gone before it counts as done: strict mode has locked the memory again by the time a waiter wakes.
    lock.lock();
    items_.pop_front();
    more = !closed_ || !items_.empty();
  }
}

}  // namespace simt
