// The ways to build: with a host compiler alone, with nvcc, with hipcc, and for the CPU backend.
#pragma once

#include <string>

#include "weft/tools/compiler/request.h"
#include "weft/tools/compiler/runner.h"

namespace weft::compiler {

struct Installation {
  std::string include_dir;
  std::string simt_include_dir;
  std::string library_dir;

  // What links libweft with a host compiler. -Wl would split a folder's name at its commas.
  Words link_words() const { return {"-L" + library_dir, "-Xlinker", "-rpath", "-Xlinker", library_dir, "-lweft"}; }
};

// An empty variable counts as not set.
std::string from_environment(const char* variable, const std::string& otherwise);

// With nvcc's options turned into GCC's, or dropped.
Request in_host_spelling(const Request& request);

void build_with_nvcc(const Request& request, const Installation& installation, Runner& runner);
void build_with_hipcc(const Request& given, const Installation& installation, Runner& runner);
void build_for_cpu(const Request& request, const Installation& installation, Runner& runner);

// Writes one source with CUDA's syntax rewritten and all else as it is, for tools that read only C++.
void write_rewritten(const Request& request);

}  // namespace weft::compiler
