// Hands out ranges of offsets, best fit first, in logarithmic time. It never touches the memory, and the same calls
// give the same offsets on every PE.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace weft::core {

struct Range {
  std::size_t offset;
  std::size_t bytes;

  std::size_t end() const { return offset + bytes; }
  bool operator==(const Range&) const = default;
};

// `alignment` is a power of two.
inline std::size_t round_up(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

class Allocator {
 public:
  // No range that is handed out crosses from one area into another.
  void add_area(Range area);
  void remove_area(Range area);  // which must be wholly free

  std::optional<Range> take(std::size_t bytes, std::size_t alignment);

  // Takes the `bytes` that follow a range, if they are free.
  bool extend(Range range, std::size_t bytes);

  // Returns the area, if all of it is now free.
  std::optional<Range> give_back(Range range);

 private:
  using ByOffset = std::map<std::size_t, std::size_t>;

  void insert(Range free);
  Range erase(ByOffset::iterator free);

  ByOffset areas_;
  ByOffset free_;
  std::set<std::pair<std::size_t, std::size_t>> free_by_size_;  // bytes, offset
};

}  // namespace weft::core
