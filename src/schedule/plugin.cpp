#include "weft/base/plugin.h"

#include "weft/schedule/compile.h"

namespace weft::schedule {
namespace {

std::size_t digest_of(const ScheduleView& view, const Flow& flow) {
  std::size_t digest = 0;
  const auto mix = [&](auto... numbers) { ((digest = digest * 1000003 + static_cast<std::size_t>(numbers)), ...); };
  mix(view.collective, view.size, view.min_bytes, view.max_bytes);
  for (const Value& value : flow.values) mix(value.gpu, value.first, value.second);
  for (const int output : flow.outputs) mix(output);
  return digest;
}

}  // namespace

WEFT_PLUGIN_ENTRY void weft_load_schedule(const std::string& path, Compiled& compiled) {
  const Schedule schedule = read(path);
  const Flow flow = prove(schedule).flow;
  compiled.file = schedule.file;
  ScheduleView& view = compiled.view = {};
  view.collective = schedule.collective;
  view.size = schedule.size();
  view.root = flow.root;
  view.chunks_per_segment = schedule.chunks_per_segment;
  view.input_segments = schedule.input_chunks / schedule.chunks_per_segment;
  view.output_segments = schedule.output_chunks / schedule.chunks_per_segment;
  view.min_bytes = schedule.min_bytes;
  view.max_bytes = schedule.max_bytes;
  compiled.digest = digest_of(view, flow);
  for (const bool near : {false, true}) {
    for (const bool aliased : {false, true}) {
      compiled.programs.at(near ? 1 : 0).at(aliased ? 1 : 0) =
          make_stages(schedule.size(), make_tasks(schedule, flow, {near, aliased}), near);
    }
  }
}

}  // namespace weft::schedule
