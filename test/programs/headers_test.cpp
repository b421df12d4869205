// The public headers, under each compiler and language, and the names that the library exports.
#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "programs/workshop.h"
#include "shmem/call_table.h"
#include "shmem/extension_table.h"
#include "shmem/schedule.h"

namespace weft::test {
namespace {

using testing::IsEmpty;

class Headers : public testing::TestWithParam<std::tuple<const char*, const char*>> {};

TEST_P(Headers, CompileWithoutAWarning) {
  const auto [compiler, standard] = GetParam();
  if (!on_path(compiler)) GTEST_SKIP() << compiler << " is not installed";
  const bool cxx = std::string_view(standard).starts_with("c++");
  expect_success({compiler, "-x", cxx ? "c++" : "c", std::string("-std=") + standard, "-O1", "-Wall", "-Wextra",
                  "-pedantic", "-Werror", "-fsyntax-only", include_flag(), source("headers.c")});
}

INSTANTIATE_TEST_SUITE_P(All, Headers,
                         testing::Combine(testing::Values("gcc", "clang"),
                                          testing::Values("c99", "c11", "c++11", "c++20")));

std::set<std::string> macros_after(const Command& includes) {
  const Outcome outcome =
      run(Command{"gcc", "-std=c11", "-O1", "-dM", "-E", include_flag()} + includes + Command{"-xc", "/dev/null"});
  std::set<std::string> names;
  for (const std::string& line : lines_with(outcome.out, "#define "))
    names.insert(line.substr(8, line.find_first_of(" (", 8) - 8));
  return names;
}

TEST(Names, MacrosAreOursOrTheStandards) {
  const std::set<std::string> before = macros_after({"-include", "stddef.h", "-include", "stdint.h"});
  const std::set<std::string> after = macros_after({"-include", "shmemx.h"});
  EXPECT_TRUE(after.contains("SHMEM_TEAM_WORLD"));
  for (const std::string& name : after) {
    if (!before.contains(name)) {
      EXPECT_THAT(name, testing::MatchesRegex("(_?SHMEMX?|shmemx?|WEFT)_.*"));
    }
  }
}

TEST(Names, ExportsAreExactlyTheTables) {
  std::set<std::string> expected{"shmem_pcontrol", "pshmem_pcontrol"};
#define NAME(P, R, C, N, op, ...) #P #C #N #op,
  for (const char* name : {WEFT_SHARED_CALLS(NAME, shmem) WEFT_HOST_CALLS(NAME, shmem) WEFT_C_ONLY_CALLS(NAME, shmem)
                               WEFT_ACTIVE_SET_CALLS(NAME, shmem) WEFT_UNPREFIXED_CALLS(NAME, )}) {
    expected.insert({name, std::string("p") + name});
  }
  for (const char* name :
       {WEFT_HOST_EXTENSIONS(NAME, shmemx) WEFT_SET_UP_EXTENSIONS(NAME, shmemx) WEFT_SHARED_EXTENSIONS(NAME, shmemx)
            WEFT_STREAM_CALLS(NAME, shmemx) WEFT_STREAM_COLLECTIVES(NAME, shmemx)
                WEFT_COLLECTIVE_EXTENSIONS(WEFT_PLAIN, NAME, shmemx) WEFT_SCHEDULE_CALLS(NAME, shmemx)}) {
    expected.insert(name);
  }
#undef NAME

  std::istringstream symbols(
      run({"nm", "--dynamic", "--defined-only", "--format=just-symbols", path_from("TEST_LIBRARY")}).out);
  std::vector<std::string> unexpected;
  for (std::string name; symbols >> name;) {
    // The headers call the weft_ ones.
    if (expected.erase(name) == 0 && !name.starts_with("weft_")) unexpected.push_back(name);
  }
  EXPECT_THAT(unexpected, IsEmpty());
  EXPECT_THAT(expected, IsEmpty());
}

}  // namespace
}  // namespace weft::test
