// The processes that a launcher has started on this host, as Linux shows them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string_view>
#include <vector>

namespace weft {

// False once it has exited, also if nobody has waited for it.
bool is_running(pid_t process);

// Nothing if Linux does not tell.
std::optional<std::vector<pid_t>> running_children(pid_t parent);

// The value of a variable that the process was started with.
std::optional<int> number_given_to(pid_t process, std::string_view variable);

}  // namespace weft
