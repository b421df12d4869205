#include "weft/base/plugin.h"

#include "weft/transport/verbs/transport.h"

namespace weft::transport::verbs {

WEFT_PLUGIN_ENTRY Transport* weft_open_transport(const Setup& setup) { return open_transport(setup).release(); }

}  // namespace weft::transport::verbs
