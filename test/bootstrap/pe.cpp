// The program that the bootstrap's tests launch: pe SCENARIO [ARGUMENTS].
#include <sys/mman.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "bootstrap/checks.h"
#include "weft/base/topology.h"
#include "weft/bootstrap/neighbours.h"
#include "weft/bootstrap/unique_id.h"

namespace weft::test {
namespace {

using Words = std::vector<std::string>;

[[noreturn]] void wait_to_be_ended() {
  for (;;) pause();
}

// Each PE passes files that hold its rank and the round.
void pass_files(Neighbours& neighbours, const std::vector<int>& group, int rank, int round, int count) {
  const auto label = [&](int pe, int file) { return fmt::format("{} {} {};", pe, round, file); };
  std::vector<Descriptor> files;
  std::vector<int> numbers;
  for (int file = 0; file < count; ++file) {
    numbers.push_back(files.emplace_back(memfd_create("label", MFD_CLOEXEC)).get());
    dprintf(numbers.back(), "%s", label(rank, file).c_str());
  }
  std::vector<int> heard{rank};
  neighbours.exchange(group, numbers, [&](int pe, const std::vector<Descriptor>& theirs) {
    heard.push_back(pe);
    require(std::ssize(theirs) == count, "as many descriptors as were sent");
    for (int file = 0; file < count; ++file) {
      std::array<char, 64> text{};
      require(pread(theirs[file].get(), text.data(), text.size() - 1, 0) > 0, "a readable file");
      require(text.data() == label(pe, file), "the sender's file of this round");
    }
  });
  std::ranges::sort(heard);
  require(heard == group, "descriptors from each other PE, once");
}

void meet_neighbours(const Words& words) {
  const auto job = join_launched_job();
  Neighbours neighbours(*job);
  const int count = std::stoi(words.at(0));

  // With no barrier between them, some PEs are an exchange ahead of others.
  std::vector<int> few = neighbours.pes();
  std::erase_if(few, [&](int pe) { return pe / 3 != job->rank() / 3; });
  pass_files(neighbours, few, job->rank(), 0, count);
  pass_files(neighbours, neighbours.pes(), job->rank(), 1, count);
  pass_files(neighbours, few, job->rank(), 2, 0);
  pass_files(neighbours, few, job->rank(), 3, 1);
  fmt::print("PE {} is on the host of PE {}\n", job->rank(), neighbours.hosts().at(job->rank()));
  job->barrier();
}

// The launched job only carries the id, as MPI would.
UniqueId share_id(Bootstrap& launched) {
  return launched.allgather(launched.rank() == 0 ? make_unique_id() : UniqueId()).front();
}

void join_through_id(const Words& /*words*/) {
  const auto launched = join_launched_job();
  check_and_report(*join_by_id(share_id(*launched), launched->rank(), launched->size()));
}

// Before any PE joins, the id's socket gets more silent callers than it keeps, and some that talk nonsense.
void join_among_strays(const Words& /*words*/) {
  const auto launched = join_launched_job();
  const UniqueId id = share_id(*launched);
  std::vector<Descriptor> strays(150);
  for (Descriptor& stray : strays) stray = connect_to(id.address);
  const std::string_view request = "GET / HTTP/1.1\r\nHost: weft\r\n\r\n";
  send_all(strays[140], std::as_bytes(std::span(request)));
  send_all(strays[141], std::as_bytes(std::span(request)).first(5));
  send_all(strays[142], encode(Frame::Kind::end, 9));
  send_all(strays[143], encode(Frame::Kind::gather));
  strays[144] = {};

  UniqueId wrong = id;
  wrong.key[3] ^= std::byte{1};
  try {
    join_by_id(wrong, launched->rank(), launched->size());
  } catch (const Error& refusal) {
    fmt::print("{}\n", refusal.what());
  }
  check_and_report(*join_by_id(id, launched->rank(), launched->size()));
}

// Starts PEs with no launcher to end them, and prints how each ended.
void run_unlaunched(const Words& words) {
  const int size = std::stoi(words.at(0));
  const int culprit = std::stoi(words.at(1));
  auto* id = static_cast<UniqueId*>(
      mmap(nullptr, sizeof(UniqueId), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  for (int rank = 0; rank < size; ++rank) {
    if (fork() == 0) {
      if (rank == 0) {
        *id = make_unique_id();
        std::raise(SIGSTOP);
      }
      const auto job = join_by_id(*id, rank, size);
      job->barrier();
      if (rank != culprit) wait_to_be_ended();
      if (words.at(2) == "kill") std::raise(SIGKILL);
      job->end_job(std::stoi(words.at(2)), "the end");
    }
    if (rank == 0) kill(waitpid(-1, nullptr, WUNTRACED), SIGCONT);
  }
  for (int how = 0; wait(&how) > 0;) fmt::print("status {}\n", WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how));
}

// "all" or a rank.
bool is_meant(const std::string& who, int rank) { return who == "all" || std::stoi(who) == rank; }

void end_job(const Words& words) {
  const auto job = join_launched_job();
  fmt::print("PE {} was here\n", job->rank());
  job->barrier();
  if (is_meant(words.at(0), job->rank())) job->end_job(std::stoi(words.at(1)), words.at(2));
  wait_to_be_ended();
}

void end_during_allgather(const Words& /*words*/) {
  const auto job = join_launched_job();
  if (job->rank() != 0) wait_to_be_ended();
  std::thread([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    job->end_job(4, "from a thread");
  }).detach();
  job->barrier();
}

void vanish(const Words& words) {
  const auto job = join_launched_job();
  job->barrier();
  if (!is_meant(words.at(0), job->rank())) wait_to_be_ended();
  if (words.at(1) == "kill") std::raise(SIGKILL);
  _exit(std::stoi(words.at(1)));
}

void run_children(const Words& /*words*/) {
  const auto run_self = [] {
    if (fork() == 0) _exit(execl("/proc/self/exe", "pe", "gather", nullptr));
    int how = 0;
    require(wait(&how) > 0 && how == 0, "a child that succeeds");
  };
  run_self();
  auto job = join_launched_job();
  run_self();
  if (fork() == 0) {
    job.reset();
    std::exit(0);
  }
  wait(nullptr);
  check_and_report(*job);
}

void print_cores(const Words& /*words*/) {
  const Locality own = own_locality();
  std::string cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &own.cpus)) cpus += fmt::format(" {}", cpu);
  }
  fmt::print("cpus{}\n", cpus);
}

const std::map<std::string, std::function<void(const Words&)>> kScenarios{
    {"gather", [](const Words&) { check_and_report(*join_launched_job()); }},
    {"empty", [](const Words&) { join_launched_job(); }},
    {"again",
     [](const Words&) {
       for (int time = 0; time < 3; ++time) check_and_report(*join_launched_job());
     }},
    {"id", join_through_id},
    {"strays", join_among_strays},
    {"id-as",
     [](const Words& words) {
       const auto launched = join_launched_job();
       const UniqueId id = share_id(*launched);
       launched->rank() == 0 ? join_by_id(id, 0, 2) : join_by_id(id, std::stoi(words.at(0)), std::stoi(words.at(1)));
     }},
    {"unlaunched", run_unlaunched},
    {"neighbours", meet_neighbours},
    {"end", end_job},
    {"end-in-thread", end_during_allgather},
    {"end-early",
     [](const Words& words) {
       if (is_meant(words.at(0), launched_rank())) end_launched_job(5, "too early");
       join_launched_job();
     }},
    {"end-late",
     [](const Words&) {
       join_launched_job();
       end_launched_job(6, "too late");
     }},
    {"vanish", vanish},
    {"stay-away",
     [](const Words&) {
       if (launched_rank() != 1) join_launched_job();
     }},
    {"clash",
     [](const Words&) {
       launched_rank() == 1 ? join_launched_job()->barrier() : void(join_launched_job()->allgather(1));
     }},
    {"children", run_children},
    {"cores", print_cores},
    {"wait",
     [](const Words&) {
       const auto job = join_launched_job();
       fmt::print("{}\n", getpid());
       std::fflush(stdout);
       wait_to_be_ended();
     }},
};

}  // namespace
}  // namespace weft::test

int main(int argc, char** argv) try {
  const weft::test::Words words(argv + 1, argv + argc);
  weft::test::kScenarios.at(words.at(0))({words.begin() + 1, words.end()});
} catch (const std::exception& error) {
  weft::end_launched_job(1, error.what());
}
