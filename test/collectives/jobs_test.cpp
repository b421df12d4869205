// What a job says: of its algorithms, and of its mistakes.
#include <gmock/gmock.h>

#include "support/rigs.h"

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;

Outcome play(const std::string& scene, int pes = 2, const Command& variables = {}) {
  return run(variables + launch(Launcher::oshrun, pes) + Command{path_from("TEST_SCENES"), scene});
}

TEST(Jobs, C11GenericsPickTheirCalls) {
  const Outcome outcome = play("generics");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, "3 3 2\n3 3 2\n");
}

TEST(Jobs, DebugShowsEachAlgorithmOnce) {
  const auto shown = [](int pes, const char* near) {
    return lines_with(play("sums", pes, {"SHMEM_DEBUG=1", std::string("WEFT_NEAR=") + near}).err, "reduce");
  };
  EXPECT_THAT(shown(2, "2"), ElementsAre("weft: reduce of 4 B among 2 near PEs on the host: flagged mail",
                                         ContainsRegex("reduce of 78.* KiB among 2 near PEs on the host: direct")));
  EXPECT_THAT(shown(9, "9"), ElementsAre(ContainsRegex(": doubling"), ContainsRegex(": direct")));
  EXPECT_THAT(shown(3, "0"), ElementsAre(ContainsRegex("3 far PEs on the host: mail"), ContainsRegex(": rounds")));
  EXPECT_THAT(shown(4, "2"), ElementsAre(ContainsRegex(": two levels, mail")));
}

TEST(Jobs, AMistakeEndsTheJobAndIsNamed) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"invalid_team", "shmem_team_sync.*the team is SHMEM_TEAM_INVALID"},
      {"destroyed_team", "shmem_int_sum_reduce.*team 4 was destroyed"},
      {"predefined_team", "SHMEM_TEAM_SHARED cannot be destroyed"},
      {"context_pe", "shmem_ctx_int_p.*there is no PE 2 in the team: its PEs are 0 to 1"},
      {"dead_context", "context 0x[0-9a-f]+ was destroyed"},
      {"root", "shmem_int_broadcast.*there is no PE 2 in the team"},
      {"local_dest", "shmem_int_fcollect.*0x[0-9a-f]+ is not a symmetric address"},
      {"local_source", "shmem_int_max_reduce.*0x[0-9a-f]+ is not a symmetric address"},
      {"too_many", "run past the end of the global variables"},
      {"overlap", "dest at 0x[0-9a-f]+ overlaps source at 0x[0-9a-f]+"},
      {"stride", "a stride is -2"},
      {"overflow", "6 elements are sent to this PE"},
      {"bad_set", "PE_start 0, logPE_stride 1 and PE_size 2 are not a set of the PEs 0 to 1"},
      {"outside_set", "PE 1.*not in the active set"},
      {"negative_count", "nreduce is -1"},
  };
  for (const auto& [scene, message] : mistakes) {
    const Outcome outcome = play(scene);
    EXPECT_EQ(outcome.status, 1) << scene << outcome;
    EXPECT_THAT(outcome.err, ContainsRegex(message));
  }
}

}  // namespace
}  // namespace weft::test
