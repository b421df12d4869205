// weft-perftest's command line.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "operation.h"

namespace weft::perftest {

enum class Heap { host, gpu };
enum class Format { table, json, csv };

struct Options {
  std::vector<std::string> names;
  std::size_t smallest = 8;
  std::size_t largest = 2 << 20;
  std::size_t factor = 8;
  std::optional<int> samples;
  std::optional<int> warm_up;
  std::optional<int> blocks;
  std::optional<int> threads;
  std::string type = "float";
  std::string op = "sum";
  std::vector<Scope> scopes;  // none means all
  std::vector<Heap> heaps;    // the same
  std::optional<int> peer;
  Format format = Format::table;
  std::string why_this_backend;
};

// The options, or the text that --help asked for. Throws an Error if the line is wrong.
std::variant<Options, std::string> parse_options(int argc, char** argv);

}  // namespace weft::perftest
