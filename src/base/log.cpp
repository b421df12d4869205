#include "weft/base/log.h"

#include <algorithm>
#include <array>
#include <bit>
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

std::string printable(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeastByLength{0, 0x20, 0xa0, 0x800, 0x10000};
  std::string shown;
  while (!text.empty()) {
    const int ones = std::countl_one(static_cast<unsigned char>(text[0]));
    const std::string_view letter = text.substr(0, std::max(ones, 1));
    char32_t code = text[0] & (0x7f >> ones);
    bool good = ones == 0 || (ones >= 2 && ones <= 4 && std::ssize(letter) == ones);
    for (const char more : letter.substr(1)) {
      good = good && (more & 0xc0) == 0x80;
      code = code << 6 | (more & 0x3f);
    }
    good = good && code >= kLeastByLength.at(letter.size()) && code <= 0x10ffff && code != 0x7f &&
           (code < 0xd800 || code >= 0xe000) && code != 0xfffe && code != 0xffff;
    shown += good ? letter : "?";
    text.remove_prefix(good ? letter.size() : 1);
  }
  return shown;
}

}  // namespace weft
