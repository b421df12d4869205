// What the launched test programs check of a job.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "weft/base/error.h"
#include "weft/bootstrap/bootstrap.h"

namespace weft::test {

inline void require(bool holds, std::string_view what) {
  if (!holds) throw Error("expected {}", what);
}

// The largest round overflows a socket's buffer.
inline void check_allgathers(Bootstrap& job) {
  const std::size_t large = 600'000 / job.size();
  for (const std::size_t bytes : {std::size_t{0}, std::size_t{1}, std::size_t{200}, large, std::size_t{200}}) {
    const auto letter = [&](std::size_t pe) { return static_cast<std::byte>(pe * 7 + bytes); };
    const std::vector<std::byte> mine(bytes, letter(job.rank()));
    std::vector<std::byte> all(bytes * job.size());
    job.allgather_bytes(mine, all);
    for (std::size_t pe = 0; pe * bytes < all.size(); ++pe) {
      require(all[pe * bytes] == letter(pe) && all[(pe + 1) * bytes - 1] == letter(pe), "each PE's bytes in its place");
    }
  }
}

inline void check_and_report(Bootstrap& job) {
  check_allgathers(job);
  fmt::print("PE {} of {} by {}\n", job.rank(), job.size(), job.name());
}

}  // namespace weft::test
