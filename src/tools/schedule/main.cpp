// weft-schedule: proves and draws MSCCL schedules.
#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "weft/base/log.h"
#include "weft/tools/schedule/draw.h"

namespace weft::schedule {
namespace {

void check(const std::string& path) {
  const Schedule schedule = read(path);
  const Proof proof = prove(schedule);
  const bool rooted = schedule.collective == Collective::broadcast || schedule.collective == Collective::reduce;
  fmt::print("{}: proved: {} on {} GPUs{}, {} blocks, {} steps, for {} {}{}\n", schedule.file,
             kCollectiveNames.at(static_cast<int>(schedule.collective)), schedule.size(),
             rooted ? fmt::format(" with root {}", proof.flow.root) : "", schedule.blocks.size(), schedule.steps.size(),
             format_bytes(schedule.min_bytes),
             schedule.max_bytes == UINT64_MAX ? "and more" : "to " + format_bytes(schedule.max_bytes),
             schedule.collective == Collective::custom ? " (a custom collective has no result to compare with)" : "");
}

// A schedule with a race or a wrong result is drawn too, as that is when a picture helps.
void draw_file(const std::string& path, std::optional<int> channel, const std::string& output) {
  const Schedule schedule = read(path);
  const Order order = find_order(schedule);
  std::ostringstream picture;
  draw(schedule, order, channel, picture);
  std::ofstream file;
  if (!output.empty()) file.open(output);
  if (!((output.empty() ? std::cout : file) << picture.str() << std::flush)) {
    throw_system_error("write " + (output.empty() ? "the picture" : printable(output)));
  }
}

template <class Work>
int status_of(Work work) {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "weft-schedule: " << error.what() << '\n';
    return 1;
  }
}

int run(int argc, char** argv) {
  CLI::App app("Proves and draws MSCCL schedules.", "weft-schedule");
  app.require_subcommand(1);
  std::vector<std::string> files;
  CLI::App* const checking = app.add_subcommand("check", "Prove that schedules match up, end, and give right results");
  checking->add_option("FILE", files, "MSCCL XML files")->required();

  std::string file;
  std::string output;
  std::optional<int> channel;
  CLI::App* const drawing = app.add_subcommand("draw", "Make an SVG of a schedule's data flow");
  drawing->add_option("FILE", file, "An MSCCL XML file")->required();
  drawing->add_option("-o,--output", output, "Where to write it, in place of standard output");
  drawing->add_option("-c,--channel", channel, "Show only the blocks of this channel");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (drawing->parsed()) return status_of([&] { draw_file(file, channel, output); });
  int status = 0;
  for (const std::string& one : files) status |= status_of([&] { check(one); });
  return status;
}

}  // namespace
}  // namespace weft::schedule

int main(int argc, char** argv) {
  int status = 0;
  return weft::schedule::status_of([&] { status = weft::schedule::run(argc, argv); }) | status;
}
