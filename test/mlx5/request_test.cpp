// Weft's work requests against rdma-core's builders, and against the model's reading of them.
#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <random>

#include "mlx5/reader.h"
#include "weft/platform/host.h"
#include "weft/wire/mlx5_request.h"

namespace weft::test {
namespace {

using platform::Host;
using wire::mlx5::Form;
using wire::mlx5::Keyed;
using wire::mlx5::WordRequest;
using Segments = wire::mlx5::Segments<Host>;
using Bytes = std::vector<unsigned char>;

constexpr std::uint32_t kDepth = 4;

// A queue with one request, whose every field is random.
struct Sample {
  explicit Sample(std::mt19937_64& random)
      : index(random()),
        number(random() % (1 << 24)),
        remote{random() / 8 * 8, static_cast<std::uint32_t>(random())},
        local{random(), static_cast<std::uint32_t>(random())},
        flags(random() & (Form::kSignalled | Form::kFenced)) {
    std::memset(segments.data(), 0xa5, sizeof segments);
  }

  // In the order that kernels do. `bytes` is 0 for an inline write.
  void write(const WordRequest& request, std::uint32_t bytes) {
    const wire::mlx5::RequestWriter<Host> writer{segments.data(), kDepth, index};
    writer.operands(request);
    writer.aim_at(remote);
    if (bytes != 0) writer.set_local(request.form, local, bytes);
    doorbell = writer.control(request.form.with(flags), number);
    record = htobe32((index + (request.form.takes_two_blocks() ? 2 : 1)) & 0xffff);
  }

  unsigned char* start() { return reinterpret_cast<unsigned char*>(&segments[index % kDepth * 4]); }
  Bytes first(std::size_t bytes) { return {start(), start() + bytes}; }

  // What rdma-core makes of the first two segments.
  Bytes theirs(std::uint8_t opcode, std::uint8_t count) const {
    mlx5_wqe_ctrl_seg control{};
    mlx5dv_set_ctrl_seg(&control, index, opcode, 0, number,
                        ((flags & Form::kSignalled) != 0 ? MLX5_WQE_CTRL_CQ_UPDATE : 0) |
                            ((flags & Form::kFenced) != 0 ? MLX5_WQE_CTRL_FENCE : 0),
                        count, 0, 0);
    Bytes bytes;
    append(bytes, control);
    if (count > 1) append(bytes, mlx5_wqe_raddr_seg{htobe64(remote.address), htobe32(remote.key), 0});
    return bytes;
  }

  void append_data(Bytes& bytes, std::uint32_t length) const {
    mlx5_wqe_data_seg data{};
    mlx5dv_set_data_seg(&data, length, local.key, local.address);
    append(bytes, data);
  }

  template <class Part>
  static void append(Bytes& bytes, const Part& part, std::size_t size = sizeof(Part)) {
    const auto* const from = reinterpret_cast<const unsigned char*>(&part);
    bytes.insert(bytes.end(), from, from + size);
  }

  std::array<Quad, kDepth * 4> segments{};
  std::uint32_t index;
  std::uint32_t number;
  Keyed remote;
  Keyed local;
  std::uint32_t flags;
  std::uint64_t doorbell = 0;
  std::uint32_t record = 0;
};

class Requests : public testing::Test {
 protected:
  static constexpr int kSamples = 200;
  std::mt19937_64 random_{7};
};

TEST_F(Requests, TransfersAreRdmaCoresByteForByte) {
  for (int i = 0; i < kSamples; ++i) {
    Sample sample(random_);
    const bool reads = i % 2 == 0;
    const std::uint32_t bytes = 1 + random_() % (1 << 30);
    sample.write({reads ? Form::read() : Form::write(), {}}, bytes);
    Bytes theirs = sample.theirs(reads ? MLX5_OPCODE_RDMA_READ : MLX5_OPCODE_RDMA_WRITE, 3);
    sample.append_data(theirs, bytes);
    ASSERT_EQ(sample.first(48), theirs);
    ASSERT_EQ(std::memcmp(&sample.doorbell, theirs.data(), 8), 0);
  }
}

TEST_F(Requests, InlineWritesAreRdmaCoresByteForByte) {
  for (int i = 0; i < kSamples; ++i) {
    Sample sample(random_);
    const unsigned width = 1 << i % 4;
    const std::uint64_t value = random_();
    sample.write(Segments::write_value(value, width), 0);
    Bytes theirs = sample.theirs(MLX5_OPCODE_RDMA_WRITE, 3);
    Sample::append(theirs, mlx5_wqe_inl_data_seg{htobe32(width | MLX5_INLINE_SEG)});
    Sample::append(theirs, value, width);
    ASSERT_EQ(sample.first(36 + width), theirs);
  }
}

TEST_F(Requests, PlainAtomicsAreRdmaCoresByteForByte) {
  for (int i = 0; i < kSamples; ++i) {
    Sample sample(random_);
    const bool adds = i % 2 == 0;
    const Atomic request{adds ? AtomicOp::add : AtomicOp::compare_swap, 8, random_(), adds ? 0 : random_()};
    sample.write(Segments::atomic(request), 8);
    Bytes theirs = sample.theirs(adds ? MLX5_OPCODE_ATOMIC_FA : MLX5_OPCODE_ATOMIC_CS, 4);
    Sample::append(theirs, mlx5_wqe_atomic_seg{htobe64(request.operand), htobe64(request.expected)});
    sample.append_data(theirs, 8);
    ASSERT_EQ(sample.first(64), theirs);
  }
}

TEST_F(Requests, AnEmptyOneIsRdmaCoresByteForByte) {
  Sample sample(random_);
  sample.write({Form::nop(), {}}, 0);
  EXPECT_EQ(sample.first(16), sample.theirs(MLX5_OPCODE_NOP, 1));
}

TEST_F(Requests, CompletionsAreReadAsRdmaCoreLaysThemOut) {
  using wire::mlx5::Completion;
  static_assert(sizeof(Completion) == sizeof(mlx5_cqe64) && wire::mlx5::kBlockBytes == MLX5_SEND_WQE_BB);
  mlx5_err_cqe theirs{};
  theirs.vendor_err_synd = 1;
  theirs.syndrome = 2;
  theirs.s_wqe_opcode_qpn = 3;
  theirs.wqe_counter = htobe16(0x1234);
  theirs.signature = 0xff;
  for (const int kind : {MLX5_CQE_REQ, MLX5_CQE_REQ_ERR, MLX5_CQE_INVALID}) {
    for (const int owner : {0, 1}) {
      theirs.op_own = kind << 4 | owner;
      const auto ours = bit_cast<Completion>(theirs);
      const auto status = wire::mlx5::Status::of<Host>(ours);
      EXPECT_EQ(std::tuple(ours.vendor_syndrome, ours.syndrome, ours.opcode_and_queue, status.index()),
                std::tuple(1, 2, 3, 0x1234));
      EXPECT_EQ(std::tuple(status.is_written(), status.is_success(), status.is_of_odd_lap()),
                std::tuple(kind != MLX5_CQE_INVALID, kind == MLX5_CQE_REQ, owner == 1));
    }
  }
}

// The reader has taken the earlier requests, which are empty ones, so the request may lie across the queue's end.
std::vector<Work> read_back(Sample& sample) {
  const auto written = sample.segments;
  std::uint32_t record = 0;
  Reader reader(sample.segments.data(), kDepth, &record, sample.number);
  for (std::uint32_t index = 0; index < sample.index; ++index) {
    record = htobe32(index + 1);
    reader.take(
        wire::mlx5::RequestWriter<Host>{sample.segments.data(), kDepth, index}.control(Form::nop(), sample.number));
  }
  sample.segments = written;
  record = sample.record;
  return reader.take(sample.doorbell);
}

TEST_F(Requests, MaskedAtomicsDoWhatTheCpusDo) {
  for (int i = 0; i < 4 * kSamples; ++i) {
    Sample sample(random_);
    sample.index %= 2 * kDepth;
    const std::uint8_t width = random_() % 2 == 0 ? 4 : 8;
    const auto any_word = [&] { return random_() >> (64 - 8 * width); };
    const std::uint64_t before = any_word();
    const Atomic request{static_cast<AtomicOp>(1 + i % 7), width, any_word(), random_() % 2 == 0 ? before : any_word()};
    sample.write(Segments::atomic(request), width);

    const Work work = read_back(sample).at(0);
    ASSERT_EQ(work.is_masked(), width == 4 || (request.op != AtomicOp::add && request.op != AtomicOp::compare_swap));
    if (!work.is_masked()) continue;
    std::uint64_t after = before;
    Host::atomic(request, &after);
    ASSERT_EQ(work.applied_to(before), after) << "operation " << static_cast<int>(request.op);
    ASSERT_EQ(std::tuple(work.remote, work.remote_key, work.local.addr, work.local.lkey),
              std::tuple(sample.remote.address, sample.remote.key, sample.local.address, sample.local.key));
  }
}

TEST_F(Requests, TheModelRejectsWhatACardWould) {
  const auto rejection = [&](auto spoil) -> std::string {
    Sample sample(random_);
    sample.index = 5;
    sample.write({Form::write(), {}}, 1);
    spoil(sample);
    try {
      read_back(sample);
      return "";
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  };
  using testing::HasSubstr;
  EXPECT_EQ(rejection([](Sample&) {}), "");
  EXPECT_THAT(rejection([](Sample& sample) { sample.record = htobe32(5); }), HasSubstr("before its record"));
  EXPECT_THAT(rejection([](Sample& sample) { sample.record = htobe32(6 + kDepth); }), HasSubstr("overrun"));
  EXPECT_THAT(rejection([](Sample& sample) { sample.doorbell ^= 1ULL << 40; }), HasSubstr("not the start"));
  EXPECT_THAT(rejection([](Sample& sample) { sample.start()[2] += kDepth; }), HasSubstr("wrong index"));
  EXPECT_THAT(rejection([](Sample& sample) { sample.start()[5] ^= 1; }), HasSubstr("another queue"));
  EXPECT_THAT(rejection([](Sample& sample) { sample.start()[7] = 4; }), HasSubstr("number of segments"));
  EXPECT_THAT(rejection([](Sample& sample) { sample.start()[3] = 0x13; }), HasSubstr("no such opcode"));
  EXPECT_THAT(rejection([](Sample& sample) { sample.start()[35] = 0; }), HasSubstr("2 GiB"));
}

}  // namespace
}  // namespace weft::test
