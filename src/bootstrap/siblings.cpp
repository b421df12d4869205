#include "weft/bootstrap/siblings.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "weft/bootstrap/environment.h"

namespace weft {

bool is_running(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  bool zombie = false;
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("State:\tZ")) zombie = true;
    // A process whose first thread has ended shows as a zombie too.
    if (line.starts_with("Threads:")) return !zombie || line != "Threads:\t1";
  }
  return false;
}

std::optional<std::vector<pid_t>> running_children(pid_t parent) try {
  std::vector<pid_t> running;
  for (const auto& thread : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", parent))) {
    std::ifstream children(thread.path() / "children");
    if (!children) return std::nullopt;
    for (pid_t child = 0; children >> child;) {
      if (is_running(child)) running.push_back(child);
    }
  }
  return running;
} catch (const std::filesystem::filesystem_error&) {
  return std::nullopt;
}

std::optional<int> number_given_to(pid_t process, std::string_view variable) {
  std::ifstream environment(fmt::format("/proc/{}/environ", process));
  const std::string start = fmt::format("{}=", variable);
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry.starts_with(start)) return parse_number(std::string_view(entry).substr(start.size()));
  }
  return std::nullopt;
}

}  // namespace weft
