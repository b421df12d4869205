// Unique ids, the rendezvous behind them, and the passing of descriptors.
#include <sys/wait.h>

#include <random>

#include "bootstrap/outcomes.h"
#include "weft/base/error.h"
#include "weft/bootstrap/pmi.h"
#include "weft/bootstrap/unique_id.h"

namespace weft::test {
namespace {

TEST(Rendezvous, Serves256Pes) { expect_reports(oshrun(256, pe({"gather"})), 256); }

TEST(Rendezvous, StraysAndWrongKeysChangeNothing) {
  const Outcome outcome = oshrun(3, pe({"strays"}));
  expect_reports(outcome, 3);
  EXPECT_EQ(lines_with(outcome.out, "has another key").size(), 3) << outcome;
}

TEST(Rendezvous, TurnsAwayAnotherUserWhoHasTheKey) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
  const UniqueId id = make_unique_id(Reach::this_host);
  const Hello hello{kProtocol, id.key, 0, 1};
  const auto greeting = encode(Frame::Kind::hello, 0, std::as_bytes(std::span(&hello, 1)));
  const auto is_answered = [&](uid_t user) {
    const pid_t child = fork();
    if (child == 0) {
      const Descriptor line(socket(AF_UNIX, SOCK_STREAM, 0));
      if (setuid(user) < 0 || connect(line.get(), id.address.get(), id.address.length) < 0) _exit(2);
      send_all(line, greeting);
      send_all(line, encode(Frame::Kind::leave));
      char first = 0;
      _exit(read(line.get(), &first, 1) == 1 ? 1 : 0);
    }
    int how = 0;
    waitpid(child, &how, 0);
    return WEXITSTATUS(how);
  };
  EXPECT_EQ(is_answered(65534), 0);
  EXPECT_EQ(is_answered(0), 1);
}

TEST(Rendezvous, NamesPesInDifferentCalls) {
  expect_end(oshrun(3, pe({"clash"})), 1, "PE 0 and PE 1 are in different");
}

TEST(UniqueId, EndsAJobThatHasNoLauncher) {
  const Outcome outcome = run(pe({"unlaunched", "3", "2", "7"}));
  EXPECT_EQ(outcome.out, "status 7\nstatus 7\nstatus 7\n");
  expect_one_message(outcome, "the end");
}

TEST(UniqueId, ALostPeIsNamedOnceAndEndsTheRest) {
  for (const std::string victim : {"0", "2"}) {
    const Outcome outcome = run(pe({"unlaunched", "3", victim, "kill"}));
    EXPECT_EQ(lines_with(outcome.out, "status 1").size(), 3) << outcome;  // 137, 1 and 1
    expect_one_message(outcome, "PE " + victim + " was killed");
  }
}

TEST(UniqueId, BadRanksAndSizesAreNamed) {
  const auto says = [](const Command& rank_and_size, std::string_view part) {
    const Outcome outcome = oshrun(2, pe(Command{"id-as"} + rank_and_size));
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_EQ(lines_with(outcome.err, part).size(), 1) << outcome;
  };
  says({"0", "2"}, "two processes joined the job as PE 0");
  says({"1", "3"}, "joined a job of");
  says({"2", "2"}, "there is no PE 2 in a job of 2 PEs");
}

TEST(UniqueId, MustComeFromWeft) {
  UniqueId id;
  id.protocol = 0;
  EXPECT_THROW(join_by_id(id, 0, 1), Error);
}

TEST(UniqueId, AnUnknownInterfaceListsTheKnownOnes) {
  expect_end(run(Command{"WEFT_BOOTSTRAP_INTERFACE=none0"} + pe({"id"})), 1, "\"none0\", but must be one of");
}

// Containers often give their first processes the same id.
TEST(UniqueId, PesMayShareAProcessId) {
  if (const auto why = why_not(Rig::two_hosts)) GTEST_SKIP() << *why;
  expect_reports(oshrun(3, Command{"unshare", "--pid", "--fork", "--kill-child"} + pe({"id"})), 3);
}

// Root's capabilities would lift the limit on descriptors in flight.
TEST(Neighbours, PassDescriptorsAmong160PesWithinTheUsualLimit) {
  const Command plain_user = geteuid() == 0 ? Command{"setpriv", "--bounding-set=-all", "--inh-caps=-all"} : Command{};
  const Outcome outcome =
      run(Command{"prlimit", "--nofile=1024"} + plain_user + launch(Launcher::oshrun, 160) + pe({"neighbours", "8"}));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(lines_with(outcome.out, "on the host of PE 0").size(), 160);
}

TEST(Frames, SurviveAnyCutting) {
  std::mt19937 random(1);
  std::vector<std::vector<std::byte>> bodies;
  std::vector<std::byte> stream;
  for (int frame = 0; frame < 200; ++frame) {
    bodies.emplace_back(random() % 100, static_cast<std::byte>(random()));
    const auto bytes = encode(Frame::Kind::gather, frame, bodies.back());
    stream.insert(stream.end(), bytes.begin(), bytes.end());
  }
  FrameReader reader;
  int seen = 0;
  for (std::span<const std::byte> rest = stream; !rest.empty();) {
    const std::size_t piece = std::min<std::size_t>(random() % 300, rest.size());
    reader.append(rest.first(piece));
    rest = rest.subspan(piece);
    while (const auto frame = reader.next(100)) {
      ASSERT_EQ(frame->value, seen);
      ASSERT_TRUE(frame->body == bodies.at(seen++));
    }
  }
  EXPECT_EQ(seen, 200);
}

TEST(Frames, ALongOneIsRefusedFromItsHeader) {
  const auto bytes = encode(Frame::Kind::hello, 0, std::vector<std::byte>(101));
  FrameReader reader;
  reader.append(std::span(bytes).first(bytes.size() - 101));
  EXPECT_THROW(reader.next(100), Error);
}

TEST(PmiLines, FieldsMatchWholeKeys) {
  constexpr std::string_view kLine = "cmd=get_result  rcx=1 rc=0 value=a=b empty= bare";
  EXPECT_EQ(pmi_field(kLine, "cmd"), "get_result");
  EXPECT_EQ(pmi_field(kLine, "rc"), "0");
  EXPECT_EQ(pmi_field(kLine, "value"), "a=b");
  EXPECT_EQ(pmi_field(kLine, "empty"), "");
  EXPECT_FALSE(pmi_field(kLine, "bare"));
  EXPECT_FALSE(pmi_field(kLine, "result"));
}

}  // namespace
}  // namespace weft::test
