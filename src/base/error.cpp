#include "weft/base/error.h"

#include <system_error>

namespace weft {

void throw_system_error(std::string_view action, int code) {
  throw Error("cannot {}: {}", action, std::generic_category().message(code));
}

}  // namespace weft
