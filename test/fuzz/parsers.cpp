// libFuzzer's entry for the parsers that Weft wrote. FUZZ_TARGET names one. Bad input may give an Error, and nothing
// else.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>
#include <map>

#include "transport/discarding_transport.h"
#include "weft/base/error.h"
#include "weft/base/settings.h"
#include "weft/bootstrap/environment.h"
#include "weft/bootstrap/pmi.h"
#include "weft/bootstrap/rendezvous.h"
#include "weft/transport/responder.h"

namespace weft {
namespace {

// Bytes in a block of their own, so that AddressSanitizer sees a read past them.
std::vector<std::byte> some_bytes(FuzzedDataProvider& input) {
  return input.ConsumeBytes<std::byte>(input.ConsumeIntegral<std::uint8_t>());
}

// Messages from a far PE. AddressSanitizer guards the ends of the open ranges.
void commands(FuzzedDataProvider& input) {
  constexpr std::size_t kBytes = 256;
  std::vector<std::byte> globals(kBytes);
  std::vector<std::byte> first(kBytes);
  std::vector<std::byte> second(kBytes);
  std::vector<std::byte> landing(16);
  transport::DiscardingTransport network;
  transport::Memory memory;
  memory.ranges.add({Segment::globals, 0}, globals.data(), kBytes);
  memory.ranges.add({Segment::host_heap, 0}, first.data(), kBytes);
  memory.ranges.add({Segment::host_heap, kBytes}, second.data(), kBytes);
  transport::Outbox outbox(network, 2);
  outbox.peer(1).landings.push_back(transport::Blocks::one(transport::Operand::host(landing.data()), landing.size()));
  transport::Responder responder(network, memory, outbox);
  while (input.remaining_bytes() > 0) {
    responder.receive(1, some_bytes(input));
    responder.serve();
  }
}

// Two callers of a rendezvous, with or without its key, that send whole frames and loose bytes.
void bootstrap(FuzzedDataProvider& input) {
  Rendezvous rendezvous(local_address(random_token()), input.ConsumeBool() ? std::optional(2) : std::nullopt);
  std::array lines{connect_to(rendezvous.id().address), connect_to(rendezvous.id().address)};
  const auto small = [&] { return input.ConsumeIntegralInRange(-1, 3); };
  while (input.remaining_bytes() > 0) {
    Descriptor& line = lines.at(input.ConsumeBool() ? 1 : 0);
    const int kind = input.ConsumeIntegralInRange(-3, 15);
    if (kind == -3) {
      line = connect_to(rendezvous.id().address);
    } else if (kind == -2) {
      send_all(line, some_bytes(input));
    } else if (kind == -1) {
      const Hello hello{kProtocol, rendezvous.id().key, small(), small()};
      send_all(line, encode(Frame::Kind::hello, small(), std::as_bytes(std::span(&hello, 1))));
    } else {
      send_all(line, encode(static_cast<Frame::Kind>(kind), small(), some_bytes(input)));
    }
    rendezvous.serve(-1, std::chrono::milliseconds(0));
    if (const auto& verdict = rendezvous.verdict()) rendezvous.end(verdict->status, {});
  }
}

// A launcher's answers.
void pmi(FuzzedDataProvider& input) {
  const std::vector<char> text = input.ConsumeRemainingBytes<char>();
  const std::string_view line(text.data(), text.size());
  for (const std::string_view key : {"cmd", "rc", "value"}) {
    const std::string_view field = pmi_field(line, key).value_or("");
    if (field.find(' ') != std::string_view::npos) std::abort();
    parse_number(field);
    std::vector<std::byte> bytes(field.size() / 2);
    if (from_hex(field, bytes) && to_hex(bytes).size() != field.size()) std::abort();
  }
}

void setting(FuzzedDataProvider& input) {
  static const std::vector<SettingHelp> kKnown = describe_settings();
  const std::size_t index = input.ConsumeIntegralInRange<std::size_t>(0, kKnown.size());
  std::string variable = index < kKnown.size() ? fmt::format("{}=", kKnown[index].name) : "WEFT_";
  variable += input.ConsumeRemainingBytesAsString();

  // setenv would keep every value for ever.
  struct Environment {
    std::array<char*, 2> entries;
    char** before = std::exchange(environ, entries.data());
    ~Environment() { environ = before; }
  } const environment{{variable.data(), nullptr}};
  misspelt_settings();
  read_settings();
}

}  // namespace
}  // namespace weft

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::map<std::string_view, void (*)(FuzzedDataProvider&)> kTargets{
      {"commands", weft::commands}, {"bootstrap", weft::bootstrap}, {"pmi", weft::pmi}, {"settings", weft::setting}};
  static const char* const kName = std::getenv("FUZZ_TARGET");
  static const auto kTarget = kTargets.at(kName != nullptr ? kName : "commands");
  FuzzedDataProvider input(data, size);
  try {
    kTarget(input);
  } catch (const weft::Error&) {
    return 0;
  }
  return 0;
}
