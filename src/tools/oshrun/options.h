// oshrun's command line.
#pragma once

#include <string>
#include <variant>
#include <vector>

namespace weft {

struct RunOptions {
  int pes = 1;
  bool bind = true;
  std::vector<std::string> exports;  // NAME or NAME=VALUE
  std::vector<std::string> command;
};

// The options, or the status to exit with once help or an error has been printed.
std::variant<RunOptions, int> parse_run_options(int argc, char** argv);

}  // namespace weft
