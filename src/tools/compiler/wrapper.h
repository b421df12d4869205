// oshcc and oshc++: run a compiler with what it needs to find Weft.
#pragma once

namespace weft::compiler {

// The folders are absolute, or relative to the one that holds the running program.
struct Wrapper {
  bool cxx;
  const char* include_dir;
  const char* simt_include_dir;
  const char* library_dir;
};

int run(const Wrapper& wrapper, int argc, char** argv);

}  // namespace weft::compiler
