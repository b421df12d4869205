// Apart from the suite because Soft-RoCE never reports a dead peer.
#include <gtest/gtest.h>

#include "transport/job.h"

namespace weft::test {
namespace {

TEST(TransportDeathTest, NamesADeadPeer) {
  const auto job = [](Pe& pe) {
    const auto fetch = [&] {
      pe.engine->fetch_atomic(pe.queue, 2, {Segment::host_heap, 0}, {AtomicOp::fetch, 8, 0, 0});
    };
    if (pe.rank == 0) fetch();
    pe.barrier();
    if (pe.rank == 2) pe.engine.reset();
    pe.barrier();
    if (pe.rank == 0) fetch();
  };
  EXPECT_EXIT(run_job(3, job), testing::ExitedWithCode(1), "lost the connection to PE 2: .+");
}

}  // namespace
}  // namespace weft::test
