// WEFT_TRACE and NVTX.
#include <gmock/gmock.h>

#include "schedule/writer.h"
#include "support/rigs.h"

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Outcome play(int pes, const Command& variables) {
  return run(variables + launch(Launcher::oshrun, pes) + Command{path_from("TEST_TRACED")});
}

// One line for each event but metadata, as a JSON reader that is not ours finds them. A wait must lie in a call.
std::string events_in(const std::string& file) {
  const Outcome outcome = run({"python3", "-c", R"(
import json, sys
events = json.load(open(sys.argv[1]), parse_float=lambda text: int(text.replace(".", "")))["traceEvents"]
tracks = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
for e in sorted(events, key=lambda e: (e["pid"], e.get("ts", 0), -e.get("dur", 0))):
    if e["name"] == "wait":
        assert call["ts"] <= e["ts"] and e["ts"] + e["dur"] <= call["ts"] + call["dur"]
        print(tracks[e["pid"]], "waits in", call["name"])
    elif e["ph"] != "M":
        call = e
        print(tracks[e["pid"]], e["name"], *(f"{key}={value}" for key, value in e.get("args", {}).items()))
)",
                               file});
  EXPECT_EQ(outcome.status, 0) << outcome;
  return outcome.out;
}

TEST(Trace, ShowsCallsPeersSizesAndWaits) {
  const Folder folder;
  const std::string file = folder.path() + "/a \"trace\".json";
  for (const char* near : {"WEFT_NEAR=3", "WEFT_NEAR=0"}) {
    const Outcome outcome = play(3, {near, "WEFT_TRACE=" + file});
    ASSERT_EQ(outcome.status, 0) << outcome;
    const std::string events = events_in(file);
    for (const char* event :
         {"PE 0 shmem_putmem peer=1 bytes=1000\n", "PE 0 shmem_long_p peer=1 bytes=8\n",
          "PE 0 shmem_char_iput peer=1 bytes=8\n", "PE 0 shmem_getmem peer=1 bytes=300\n",
          "PE 1 waits in shmem_signal_wait_until\n", "PE 2 shmem_int_sum_reduce team=0 bytes=40\n"}) {
      EXPECT_THAT(events, HasSubstr(event));
    }
    EXPECT_THAT(outcome.err, ContainsRegex("PE 0 +- +1 KiB +-\n +PE 1 +308 B +- +-\n"));
    EXPECT_THAT(outcome.err, ContainsRegex("PE 2 +40 B +40 B +-\nTime spent waiting:\n +PE 0 +[0-9.]+ ms"));
  }
}

TEST(Trace, SaysWhatItDropsAndStillCountsIt) {
  const Folder folder;
  const std::string file = folder.path() + "/t.json";
  const Outcome outcome = play(2, {"WEFT_TRACE=" + file, "WEFT_TRACE_EVENTS=2"});
  EXPECT_THAT(events_in(file), ContainsRegex("shmem_long_p[^\n]*\nPE 0 [0-9]+ later events dropped"));
  EXPECT_THAT(outcome.err, ContainsRegex("PE 0 +- +1 KiB\n.*lacks the last [0-9]+ events of 2 of the PEs"));
}

TEST(Trace, ListsTheBusiestPairsOfALargeJob) {
  const Folder folder;
  EXPECT_THAT(play(17, {"WEFT_TRACE=" + folder.path() + "/t.json"}).err,
              HasSubstr("2 busiest of 2 pairs:\n  PE 0 to PE 1: 1 KiB\n  PE 1 to PE 0: 308 B"));
}

TEST(Trace, APathThatCannotBeWrittenEndsTheJobAtItsStart) {
  const Outcome outcome = play(2, {"WEFT_TRACE=" + Folder().path() + "/none/t.json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("shmem_init: .*cannot write WEFT_TRACE=.*: No such file"));
}

TEST(Nvtx, CallsAreRanges) {
  const char* const profiler = std::getenv("TEST_PROFILER");
  if (profiler == nullptr) GTEST_SKIP() << "Weft was built without the CUDA Toolkit, which has NVTX";
  const Outcome outcome = play(2, {std::string("NVTX_INJECTION64_PATH=") + profiler});
  EXPECT_THAT(outcome.out, HasSubstr("push shmem_putmem\npop\npush shmem_long_p\npop\n"));
  EXPECT_EQ(lines_with(outcome.out, "push").size(), lines_with(outcome.out, "pop").size());
}

}  // namespace
}  // namespace weft::test
