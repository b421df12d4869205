// The objects behind one kind of opaque handle. No handle is given out twice, so a stale one is always refused.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "weft/simt/failure.h"

namespace simt {

template <class Handle, class Object, cudaError_t Unknown = cudaErrorInvalidResourceHandle>
class Handles {
 public:
  static Handle add(std::shared_ptr<Object> object) {
    Handles& table = immortal<Handles>();
    const std::lock_guard lock(table.mutex_);
    const auto handle = std::bit_cast<Handle>(table.next_++);
    table.objects_.emplace(handle, std::move(object));
    return handle;
  }

  static std::shared_ptr<Object> find(Handle handle) {
    Handles& table = immortal<Handles>();
    const std::lock_guard lock(table.mutex_);
    const auto found = table.objects_.find(handle);
    require(found != table.objects_.end(), Unknown);
    return found->second;
  }

  static std::shared_ptr<Object> remove(Handle handle) {
    Handles& table = immortal<Handles>();
    const std::lock_guard lock(table.mutex_);
    auto node = table.objects_.extract(handle);
    require(!node.empty(), Unknown);
    return std::move(node.mapped());
  }

 private:
  std::mutex mutex_;
  std::map<Handle, std::shared_ptr<Object>> objects_;
  std::uint64_t next_ = 0x100;  // clear of the default streams' handles
};

}  // namespace simt
