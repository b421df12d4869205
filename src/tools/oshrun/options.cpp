#include "weft/tools/oshrun/options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>

#include "weft/base/error.h"
#include "weft/base/log.h"
#include "weft/bootstrap/environment.h"

namespace weft {
namespace {

constexpr int kMostLocalPes = 65536;

// CLI11 takes "-np" for "-n p", and would look for options among the program's arguments, so the line is cut first.
std::vector<std::string> take_options(std::vector<std::string>& words) {
  constexpr std::array kTakeValue{"-n", "--np", "-x", "--bind-to"};
  std::vector<std::string> options;
  auto word = words.begin();
  while (word != words.end() && word->starts_with('-')) {
    const std::string option = *word == "-np" ? "--np" : *word;
    ++word;
    if (option == "--") break;
    options.push_back(option);
    if (word != words.end() && std::ranges::count(kTakeValue, option) != 0) options.push_back(*word++);
  }
  words.erase(words.begin(), word);
  return options;
}

}  // namespace

std::variant<RunOptions, int> parse_run_options(int argc, char** argv) {
  RunOptions options;
  options.command.assign(argv + 1, argv + argc);
  std::string pes;
  std::string binding = "core";

  CLI::App app("Starts an OpenSHMEM job on this host: oshrun -n PES [OPTIONS] PROGRAM [ARGUMENTS]", "oshrun");
  app.set_version_flag("-V,--version", "oshrun (Weft) " WEFT_VERSION);
  app.add_option("-n,--np", pes, "The number of PEs; also -np")->type_name("PES");
  app.add_option("-x", options.exports, "Set a variable for the PEs, which inherit all others too")
      ->type_name("NAME[=VALUE]");
  app.add_option("--bind-to", binding, "core: each PE gets its share of the cores. none: PEs are not bound")
      ->check(CLI::IsMember({"core", "none"}))
      ->capture_default_str();
  app.add_flag("--oversubscribe,--allow-run-as-root")
      ->description("Always allowed; accepted for scripts written for mpirun");

  try {
    std::vector<std::string> words = take_options(options.command);
    std::ranges::reverse(words);  // as CLI11 wants them
    app.parse(words);

    if (app.count("-n") == 0) throw Error("-n must give the number of PEs");
    options.pes = parse_number(pes).value_or(0);
    if (options.pes < 1 || options.pes > kMostLocalPes) {
      throw Error("-n is \"{}\", but must be a whole number from 1 to {}", pes, kMostLocalPes);
    }
    for (const std::string& variable : options.exports) {
      if (variable.empty() || variable.starts_with('=')) throw Error("-x \"{}\" names no variable", variable);
    }
    if (options.command.empty()) throw Error("no program is given");
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  } catch (const std::runtime_error& error) {
    log_line(fmt::format("oshrun: {} (see oshrun --help)", error.what()));
    return 2;
  }
  options.bind = binding == "core";
  return options;
}

}  // namespace weft
