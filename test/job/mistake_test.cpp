// A mistake ends the job with one message that names the PE, the call and the value.
#include <gmock/gmock.h>

#include "support/rigs.h"

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;

struct Mistake {
  const char* program;
  Command arguments;
  const char* message;
};

std::ostream& operator<<(std::ostream& stream, const Mistake& mistake) { return stream << mistake.arguments.back(); }

void expect_one_message(Launcher launcher, const Mistake& mistake) {
  const Outcome outcome = run(launch(launcher, 3) + Command{path_from(mistake.program)} + mistake.arguments);
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(lines_with(outcome.err, "weft:"),
              ElementsAre(ContainsRegex(std::string("^weft: PE [0-2]: ") + mistake.message)))
      << outcome;
}

Mistake on_host(const char* name, const char* message) { return {"TEST_HOST_SCENES", {"mistake", name}, message}; }
Mistake with_gpu(const char* name, const char* message) { return {"TEST_KERNEL_SCENES", {name}, message}; }

const Mistake kBadPe = on_host("pe", "shmem_long_p: there is no PE 7: the PEs are 0 to 2$");
const Mistake kBeforeInit{"TEST_HOST_SCENES", {"before-init"}, "shmem_long_p: called before shmem_init$"};
const Mistake kKernelAddress = with_gpu("address", "shmem_int_p in a kernel: 0x1230 is not a symmetric address");

class Mistakes : public testing::TestWithParam<Mistake> {};

TEST_P(Mistakes, EndTheJobWithOneMessage) { expect_one_message(Launcher::oshrun, GetParam()); }

INSTANTIATE_TEST_SUITE_P(
    Host, Mistakes,
    testing::Values(kBadPe, kBeforeInit,
                    Mistake{"TEST_HOST_SCENES", {"after-finalize"}, "shmem_long_g: called after shmem_finalize$"},
                    on_host("negative-pe", "shmem_getmem: there is no PE -1"),
                    on_host("address", "shmem_long_put: 0x1230 is not a symmetric address"),
                    on_host("stack", "shmem_long_wait_until: 0x.* is not a symmetric address"),
                    on_host("pointer", "shmem_long_g: .* in PE .'s host heap, as a result of shmem_ptr is"),
                    on_host("range", "shmem_long_put: .* run past the end of the host heap"),
                    on_host("stride", "shmem_long_iput: .* run past the end of the host heap"),
                    on_host("misaligned", "shmem_long_atomic_add: 0x.*4 is not aligned to 8 bytes"),
                    on_host("comparison", "shmem_long_test: 17 is not one of the SHMEM_CMP_"),
                    on_host("signal", "shmem_putmem_signal: 3 is neither SHMEM_SIGNAL_SET"),
                    on_host("context", "shmem_ctx_long_p: context 0x.* was destroyed"),
                    on_host("foreign-free", "shmem_free: 0x.* is not from shmem_malloc"),
                    on_host("double-free", "shmem_free: 0x.* was freed before")));

INSTANTIATE_TEST_SUITE_P(
    Gpu, Mistakes,
    testing::Values(kKernelAddress, with_gpu("pe", "shmem_int_p in a kernel: there is no PE 9"),
                    with_gpu("host-heap", "shmem_int_p in a kernel: .* host heap.* shmemx_device_malloc"),
                    with_gpu("range", "shmemx_int_get_block in a kernel: the 1 TiB at .* end of the GPU heap"),
                    with_gpu("misaligned", "shmem_long_atomic_add in a kernel: .* not aligned to 8 bytes"),
                    with_gpu("capture", "shmem_free: .* while a stream is being captured"),
                    with_gpu("stream-pe", "shmemx_int_put_on_stream: there is no PE 9"),
                    with_gpu("stream-pageable", "shmemx_int_put_on_stream: a stream cannot reach 0x"),
                    with_gpu("before-init", "shmem_int_p in a kernel: called before shmem_init")));

TEST(Mistake, GivesOneMessageUnderMpirunToo) {
  if (const auto why = why_not(Launcher::open_mpi)) GTEST_SKIP() << *why;
  for (const Mistake& mistake : {kBadPe, kBeforeInit, kKernelAddress}) expect_one_message(Launcher::open_mpi, mistake);
}

TEST(Mistake, NamesThePeThatMadeIt) {
  const Outcome outcome =
      run(launch(Launcher::oshrun, 3) + Command{path_from("TEST_HOST_SCENES"), "mistake", "one-pe"});
  EXPECT_EQ(outcome.err, "weft: PE 1: shmem_long_atomic_inc: there is no PE 3: the PEs are 0 to 2\n");
}

TEST(Mistake, BadSettingIsNamed) {
  const Outcome outcome = run(launch(Launcher::oshrun, 3) +
                              Command{"env", "SHMEM_SYMMETRIC_SIZE=1,5G", path_from("TEST_HOST_SCENES"), "allocate"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(lines_with(outcome.err, "weft:"),
              ElementsAre(ContainsRegex("SHMEM_SYMMETRIC_SIZE is \"1,5G\", but must be")));
}

}  // namespace
}  // namespace weft::test
