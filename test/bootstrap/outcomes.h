// What the bootstrap's tests expect of a finished job.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <string_view>

#include "support/process.h"
#include "support/rigs.h"

namespace weft::test {

inline Command pe(const Command& arguments) { return Command{path_from("TEST_PE")} + arguments; }

inline Outcome oshrun(int pes, const Command& command) { return run(launch(Launcher::oshrun, pes) + command); }

inline void expect_reports(const Outcome& outcome, int pes, int times = 1) {
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(lines_with(outcome.err, "weft:").empty()) << outcome;
  for (int rank = 0; rank < pes; ++rank) {
    EXPECT_EQ(std::ssize(lines_with(outcome.out, fmt::format("PE {} of {} ", rank, pes))), times) << outcome;
  }
}

inline void expect_one_message(const Outcome& outcome, std::string_view part) {
  EXPECT_EQ(lines_with(outcome.err, "weft:").size(), 1) << outcome;
  EXPECT_EQ(lines_with(outcome.err, part).size(), 1) << outcome;
}

inline void expect_end(const Outcome& outcome, int status, std::string_view part) {
  EXPECT_EQ(outcome.status, status) << outcome;
  expect_one_message(outcome, part);
}

}  // namespace weft::test
