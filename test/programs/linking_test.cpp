// Programs made of several parts, and programs built against an installation.
#include <gmock/gmock.h>

#include "programs/workshop.h"

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Linking : public Workshop {
 protected:
  // Returns the program, then the library that it is to load.
  Command build_units(const Command& flags) const {
    const auto unit = [&](const std::string& name, const std::string& output, const Command& how) {
      return oshcxx(output, flags + how + Command{"-DNAME=" + name, source("unit.cu")});
    };
    const Command shared{"-shared", "-fPIC"};
    return {oshcxx("units",
                   flags + Command{source("units_main.cpp"), unit("first", "first.o", {"-c"}),
                                   unit("second", "second.o", {"-c"}), unit("linked", "liblinked.so", shared), "-ldl"}),
            unit("loaded", "libloaded.so", shared)};
  }
};

TEST_F(Linking, ProfilingToolSeesInlineCalls) {
  const std::string linked = oshcc("linked", {"-O2", source("counted.c"), source("tool.c")});
  EXPECT_EQ(run_on(1, {linked}).out, "3 puts\n");

  // LD_PRELOAD cannot take a path with a space.
  const std::string plain = oshcc("plain", {"-O2", "-no-pie", source("counted.c")});
  oshcc("libtool.so", {"-O2", "-shared", "-fPIC", source("tool.c")});
  EXPECT_EQ(run_on(1, {"env", "LD_LIBRARY_PATH=" + file(""), "LD_PRELOAD=libtool.so", plain}).out, "3 puts\n");
  EXPECT_THAT(expect_success({"ldd", plain}).out, Not(testing::ContainsRegex("cuda|simt|verbs|ucp|mpi")));
}

TEST_F(Linking, KernelsOfEveryFileAndLibrarySeeOneJob) {
  EXPECT_EQ(run_on(2, build_units({"--backend=cpu", "-O0"})).out, "25\n");
}

TEST_F(Linking, TheSameFilesLinkForCudaWithRelocatableDeviceCode) {
  if (!have_nvcc()) GTEST_SKIP() << "built without CUDA";
  build_units({"--backend=cuda", "-arch=sm_90", "-rdc=true"});
}

TEST_F(Linking, JobStartsFromACommunicatorOfEitherMpi) {
  for (const auto& [launcher, compiler] :
       {std::pair(Launcher::open_mpi, "mpicc.openmpi"), std::pair(Launcher::mpich, "mpicc.mpich")}) {
    if (const auto why = why_not(launcher)) GTEST_SKIP() << *why;
    expect_success({std::string("WEFT_CC=") + compiler, path_from("TEST_OSHCC"), "-Wall", "-Wextra", "-Werror",
                    source("with_mpi.c"), "-o", file("both")});
    EXPECT_THAT(lines_with(expect_success(launch(launcher, 4) + Command{file("both")}).out, "rank"),
                testing::UnorderedElementsAre("rank 0 is PE 1 of 2 beside 2", "rank 1 is PE 1 of 2 beside 3",
                                              "rank 2 is PE 0 of 2 beside 0", "rank 3 is PE 0 of 2 beside 1"));
  }
}

TEST_F(Linking, MovedInstallationBuildsAndRunsTheStencilUnderAddressSanitizer) {
  expect_success(
      {"meson", "install", "-C", path_from("TEST_BUILD"), "--no-rebuild", "--quiet", "--destdir", file("staged")});
  std::filesystem::rename(file("staged") + path_from("TEST_PREFIX"), file("moved"));
  const auto tool = [&](const char* name) {
    return Command{"env", "-u", "WEFT_PLUGIN_DIR", file("moved/bin/") + name};
  };

  EXPECT_THAT(expect_success(tool("weft-info")).out, HasSubstr("CPU backend"));
  expect_success(tool("oshcc") + Command{source("counted.c"), "-o", file("counted")});
  expect_success(tool("oshrun") + Command{"-n", "2", file("counted")});
  expect_success(tool("oshc++") + Command{"--backend=cpu", "-g", "-fsanitize=address",
                                          in_project("examples/stencil.cu"), "-o", file("stencil")});
  expect_success(tool("oshrun") + Command{"-np", "2", file("stencil")});
}

}  // namespace
}  // namespace weft::test
