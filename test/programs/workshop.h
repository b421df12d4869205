// Building the programs in this folder as a user would, in a folder that goes away afterwards.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "support/rigs.h"

namespace weft::test {

inline std::string in_project(const std::string& file) { return path_from("TEST_PROJECT") + "/" + file; }
inline std::string source(const std::string& name) { return in_project("test/programs/" + name); }
inline std::string include_flag() { return "-I" + in_project("include/shmem"); }
inline bool have_nvcc() { return std::getenv("WEFT_NVCC") != nullptr; }

inline Outcome expect_success(const Command& command) {
  Outcome outcome = run(command, std::chrono::minutes(5));
  EXPECT_EQ(outcome.status, 0) << testing::PrintToString(command) << "\n" << outcome;
  return outcome;
}

class Workshop : public testing::Test {
 protected:
  Workshop() : folder_((std::filesystem::temp_directory_path() / "weft test XXXXXX").string()) {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
  }
  ~Workshop() override { std::filesystem::remove_all(folder_); }

  std::string file(const std::string& name) const { return folder_ + "/" + name; }

  // Returns the path of what it built.
  std::string oshcc(const std::string& name, const Command& arguments) const {
    return build("TEST_OSHCC", name, arguments);
  }
  std::string oshcxx(const std::string& name, const Command& arguments) const {
    return build("TEST_OSHCXX", name, arguments);
  }

  static Outcome run_on(int pes, const Command& command) {
    return expect_success(launch(Launcher::oshrun, pes) + command);
  }

 private:
  std::string build(const char* wrapper, const std::string& name, const Command& arguments) const {
    expect_success(Command{path_from(wrapper), "-o", file(name)} + arguments);
    return file(name);
  }

  std::string folder_;
};

}  // namespace weft::test
