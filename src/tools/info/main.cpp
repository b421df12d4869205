// weft-info: the backends, devices and settings, as the library finds them on this host.
#include <cstdio>
#include <string_view>

extern "C" void weft_print_info();

int main(int argc, char** argv) {
  if (argc > 1) {
    const bool asked = std::string_view(argv[1]) == "--help" || std::string_view(argv[1]) == "-h";
    std::fputs("usage: weft-info\nShows Weft's version, backends, devices and settings.\n", asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  weft_print_info();
}
