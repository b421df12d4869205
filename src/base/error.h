// The exception that the library throws. src/api turns it into a return code, or one message and the end of the job.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace weft {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Throws "cannot <action>: <the system's words for code>".
[[noreturn]] void throw_system_error(std::string_view action, int code = errno);

// Passes on the result of a system call that returns a negative number on failure.
template <class Result>
Result check_system(Result result, std::string_view action) {
  if (result < 0) throw_system_error(action);
  return result;
}

}  // namespace weft
