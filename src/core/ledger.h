// Under WEFT_CHECK, where a heap's blocks are and were, so that every access can be held against them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <shared_mutex>
#include <string>

#include "weft/core/allocator.h"

namespace weft::core {

// Any thread may ask while one changes it.
class Ledger {
 public:
  // Is told of each live block, at once of those that there are. A block of no bytes was freed.
  using Mirror = std::function<void(Range block)>;
  void mirror_to(Mirror mirror);

  // A new block, or a new size for one.
  void enter(Range block);
  void strike_out(std::size_t offset);

  // Why `access` is not within one live block, in a heap that starts at `base`.
  std::optional<std::string> objection_to(Range access, const char* base) const;

 private:
  struct Block {
    std::size_t bytes;
    bool live;
  };

  mutable std::shared_mutex lock_;
  std::map<std::size_t, Block> blocks_;
  Mirror mirror_;
};

}  // namespace weft::core
