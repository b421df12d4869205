// Which launcher started this process, as its environment tells.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft {

// What oshrun sets for each PE. The first is the job's unique id in hex.
constexpr const char* kOshrunJob = "OSHRUN_JOB";
constexpr const char* kOshrunRank = "OSHRUN_RANK";
constexpr const char* kOshrunSize = "OSHRUN_SIZE";

struct Launch {
  enum class Protocol { none, oshrun, pmix, pmi, unknown };

  Protocol protocol = Protocol::none;
  std::string_view name = "none";
  int rank = 0;
  std::optional<int> size;  // PMIx tells it only when asked
  std::string job;          // the same for all PEs of the job on this host
  std::string_view advice;  // what to do about an unknown protocol
};

// As it was when the library was loaded. The first process to load it takes the rank; programs that this process
// starts inherit the launcher's variables, but have no launcher.
const Launch& this_launch();

std::optional<int> parse_number(std::string_view text);
std::optional<int> number_from_environment(const char* variable);

}  // namespace weft
