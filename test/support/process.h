// Runs a real command for a test, and keeps what it printed.
#pragma once

#include <chrono>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace weft::test {

using Command = std::vector<std::string>;

struct Outcome {
  int status = 0;  // as a shell gives it: 128 + N after signal N, 124 after the time limit
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// The command may begin with NAME=value words, as in a shell.
Outcome run(const Command& command, std::chrono::seconds limit = std::chrono::seconds(120));

Command operator+(Command front, const Command& back);

// A path that the build hands to a test in the environment. Throws if it is missing.
std::string path_from(const char* variable);

bool on_path(std::string_view program);

// The lines of `text` that hold `part`.
std::vector<std::string> lines_with(const std::string& text, std::string_view part);

}  // namespace weft::test
