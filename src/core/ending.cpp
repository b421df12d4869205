#include "weft/core/ending.h"

#include <fmt/core.h>

#include <cstdlib>

namespace weft::core {
namespace {

// Never destroyed: to drop it at exit would tell the others that this PE had finalized.
std::shared_ptr<Bootstrap>& joined() {
  static auto& only = *new std::shared_ptr<Bootstrap>;
  return only;
}

[[noreturn]] void end(int status, std::string_view message) {
  if (joined()) joined()->end_job(status, message);
  end_launched_job(status, message);
}

}  // namespace

Bootstrap& enter_job(std::shared_ptr<Bootstrap> bootstrap) { return *(joined() = std::move(bootstrap)); }

void leave_job() { joined().reset(); }

void exit_job(int status) { end(status, {}); }

void fail_job(std::string_view call, std::string_view cause) {
  end(EXIT_FAILURE, fmt::format("PE {}: {}: {}", joined() ? joined()->rank() : launched_rank(), call, cause));
}

}  // namespace weft::core
