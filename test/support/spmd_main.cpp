// The main of a suite that every PE runs. PE 0 prints the results; a failure on any PE ends the job.
#include <gtest/gtest.h>

#include <cstdio>

#include "shmem.h"

namespace {

class InStep : public testing::EmptyTestEventListener {
  // GoogleTest holds a lock while it reports a failure, so it cannot be asked for the test then.
  void OnTestStart(const testing::TestInfo& test) override { test_ = &test; }

  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (!part.failed()) return;
    std::printf("[  FAILED  ] %s.%s on PE %d of %d\n%s:%d: %s\n", test_->test_suite_name(), test_->name(),
                shmem_my_pe(), shmem_n_pes(), part.file_name(), part.line_number(), part.message());
    shmem_global_exit(1);
  }

  // It runs before the printer's, so a test is called OK only when it has passed everywhere.
  void OnTestEnd(const testing::TestInfo& /*test*/) override { shmem_barrier_all(); }

  const testing::TestInfo* test_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  shmem_init();
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (shmem_my_pe() != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new InStep);
  const int status = RUN_ALL_TESTS();
  shmem_finalize();
  return status;
}
