// nvrtc_compile FILE OPTION...: prints the PTX that NVRTC makes of the file.
#include <nvrtc.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

int main(int argc, char** argv) {
  std::ifstream file(argv[1]);
  const std::string source(std::istreambuf_iterator<char>(file), {});
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), argv[1], 0, nullptr, nullptr);
  const bool compiled = nvrtcCompileProgram(program, argc - 2, argv + 2) == NVRTC_SUCCESS;

  std::size_t bytes = 0;
  (compiled ? nvrtcGetPTXSize : nvrtcGetProgramLogSize)(program, &bytes);
  std::string text(bytes, '\0');
  (compiled ? nvrtcGetPTX : nvrtcGetProgramLog)(program, text.data());
  std::cout << text.c_str();
  nvrtcDestroyProgram(&program);
  return compiled ? 0 : 1;
}
