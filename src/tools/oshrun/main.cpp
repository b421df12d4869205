// oshrun: starts the PEs of a job on this host.
#include <exception>

#include "weft/base/log.h"
#include "weft/tools/oshrun/options.h"
#include "weft/tools/oshrun/supervisor.h"

int main(int argc, char** argv) try {
  const auto parsed = weft::parse_run_options(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  return weft::run_job(std::get<weft::RunOptions>(parsed));
} catch (const std::exception& error) {
  weft::log_line(fmt::format("oshrun: {}", error.what()));
  return 1;
}
