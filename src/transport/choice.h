// Finds the transport that works on every PE.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "weft/bootstrap/bootstrap.h"
#include "weft/transport/engine.h"
#include "weft/transport/transport.h"

namespace weft::transport {

struct Choice {
  std::unique_ptr<Transport> transport;
  Description description;
};

// Collective. Throws the same Error on every PE if none does.
Choice choose_transport(Bootstrap& bootstrap, const Location& location);

// Collective. Runs `step`, and throws on every PE if it threw on any.
void on_all(Bootstrap& bootstrap, const std::function<void()>& step);

// One line for each transport: the card that this process would use, or why it has none.
std::vector<std::string> survey_transports();

}  // namespace weft::transport
