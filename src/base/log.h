// Lines on standard error. Each is one write, so those of different PEs never mix.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "weft/base/settings.h"

namespace weft {

// Prints "weft: <text>".
void log_line(std::string_view text);

// The same, under SHMEM_DEBUG only.
template <class... Args>
void log_debug(fmt::format_string<Args...> format, Args&&... args) {
  if (settings().debug) log_line(fmt::format(format, std::forward<Args>(args)...));
}

// "512 B", "3.1 MiB".
std::string format_bytes(std::size_t bytes);

// Text from outside, made fit to show: each control character, and each byte that is not UTF-8, becomes "?".
std::string printable(std::string_view text);

}  // namespace weft
