#include "weft/base/log.h"

#include <array>
#include <cstdio>

namespace weft {

void log_line(std::string_view text) {
  const std::string line = fmt::format("weft: {}\n", text);
  std::fwrite(line.data(), 1, line.size(), stderr);
  std::fflush(stderr);
}

std::string format_bytes(std::size_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024; amount /= 1024) ++unit;
  return fmt::format("{:.4g} {}", amount, kUnits.at(unit));
}

}  // namespace weft
