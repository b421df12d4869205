// Turns CUDA C++ into C++ for the CPU backend. simt/launch.h and simt/thread.h define what it writes.
#pragma once

#include <string>
#include <string_view>

namespace weft::compiler {

// Every token stays on its line. Throws, naming the place, if a launch is malformed.
std::string rewrite(std::string_view source);

}  // namespace weft::compiler
