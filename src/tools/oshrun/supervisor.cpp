#include "weft/tools/oshrun/supervisor.h"

#include <sys/signalfd.h>
#include <sys/wait.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <map>

#include "weft/base/error.h"
#include "weft/base/log.h"
#include "weft/bootstrap/environment.h"
#include "weft/bootstrap/rendezvous.h"
#include "weft/tools/oshrun/start_pe.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// How long a PE has for each step: to exit once its line has dropped, to exit when told, and to obey SIGTERM.
constexpr auto kGrace = 1s;

void set_variable(const std::string& name, const std::string& value) {
  check_system(setenv(name.c_str(), value.c_str(), 1), "set " + name);
}

// hwloc's plug-ins find devices, not cores, and take longer to load than a small job takes to run.
std::vector<Locality> share_own_cores(int pes) {
  constexpr const char* kPlugins = "HWLOC_PLUGINS_PATH";
  const bool chosen = std::getenv(kPlugins) != nullptr;
  if (!chosen) set_variable(kPlugins, "");
  std::vector<Locality> shares = share_cores(own_locality(), pes);
  if (!chosen) unsetenv(kPlugins);
  return shares;
}

class Supervisor {
 public:
  explicit Supervisor(int pes) : rendezvous_(local_address(random_token()), pes) {
    sigset_t watched;
    sigemptyset(&watched);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&watched, signal);
    std::signal(SIGCHLD, SIG_DFL);  // if it came ignored, statuses would be lost
    sigprocmask(SIG_BLOCK, &watched, &spawn_.blocked);
    signals_ = Descriptor(check_system(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals"));

    // The rendezvous needs a descriptor for each PE.
    getrlimit(RLIMIT_NOFILE, &spawn_.open_files);
    const rlimit most{spawn_.open_files.rlim_max, spawn_.open_files.rlim_max};
    setrlimit(RLIMIT_NOFILE, &most);
  }

  void start(const RunOptions& options) {
    const std::vector<Locality> shares = options.bind ? share_own_cores(options.pes) : std::vector<Locality>();
    for (const std::string& variable : options.exports) {
      const std::size_t equals = variable.find('=');
      if (equals != std::string::npos) set_variable(variable.substr(0, equals), variable.substr(equals + 1));
    }
    set_variable(kOshrunJob, to_hex(std::as_bytes(std::span(&rendezvous_.id(), 1))));
    set_variable(kOshrunSize, std::to_string(options.pes));

    spawn_.command = options.command;
    try {
      for (int pe = 0; pe < options.pes; ++pe) {
        set_variable(kOshrunRank, std::to_string(pe));
        spawn_.cores = shares.empty() ? nullptr : &shares[pe];
        spawn_.reads_input = pe == 0;
        running_[spawn(spawn_)] = pe;
      }
    } catch (const CannotStart& failure) {
      end(failure.code == ENOENT ? 127 : 126,
          fmt::format("oshrun: cannot run \"{}\": {}", options.command[0], std::strerror(failure.code)));
    } catch (const Error& error) {
      end(1, fmt::format("oshrun: {}", error.what()));
    }
  }

  int wait() {
    while (!running_.empty()) {
      std::optional<std::chrono::milliseconds> limit;
      if (deadline_) limit = std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now());
      rendezvous_.serve(signals_.get(), limit);
      handle_signals();
      handle_verdict();
      if (status_ && deadline_ && Clock::now() >= *deadline_) {
        signal_all(std::exchange(next_signal_, SIGKILL));
        deadline_ = Clock::now() + kGrace;
      }
    }
    return status_.value_or(0);
  }

 private:
  void handle_signals() {
    bool children_changed = false;
    for (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) > 0;) {
      // What the terminal sends for a key has reached the whole process group already.
      const bool typed = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
      children_changed |= info.ssi_signo == SIGCHLD;
      if (info.ssi_signo != SIGCHLD && !typed) signal_all(static_cast<int>(info.ssi_signo));
    }
    for (int how = 0; children_changed;) {
      const pid_t child = waitpid(-1, &how, WNOHANG);
      if (child <= 0) break;
      if (const auto exited = running_.extract(child)) handle_exit(exited.mapped(), how);
    }
  }

  void handle_exit(int pe, int how) {
    // What the PE said before it exited, and what others said before that, explains more than its status.
    rendezvous_.serve(-1, 0ms);
    const auto& verdict = rendezvous_.verdict();
    if (verdict && !verdict->lost_pe) end(verdict->status, verdict->message);

    if (WIFSIGNALED(how)) {
      end(128 + WTERMSIG(how),
          fmt::format("PE {} was killed by signal {} ({})", pe, WTERMSIG(how), strsignal(WTERMSIG(how))));
    } else if (WEXITSTATUS(how) != 0) {
      end(WEXITSTATUS(how), fmt::format("PE {} exited with status {}", pe, WEXITSTATUS(how)));
    } else if (verdict && verdict->lost_pe == pe) {
      end(1, fmt::format("PE {} exited without calling shmem_finalize", pe));
    }
    rendezvous_.note_exit(pe);
  }

  // A lost PE's exit status follows in a moment, unless a wrapper script stands between.
  void handle_verdict() {
    const auto& verdict = rendezvous_.verdict();
    if (!verdict || status_) return;
    if (!deadline_) deadline_ = Clock::now() + kGrace;
    if (!verdict->lost_pe || running_.empty() || Clock::now() >= *deadline_) end(verdict->status, verdict->message);
  }

  // The first reason stands.
  void end(int status, const std::string& message) {
    if (status_) return;
    status_ = status;
    rendezvous_.end(status, message);
    deadline_ = Clock::now() + kGrace;
  }

  void signal_all(int signal) {
    for (const auto& [process, pe] : running_) kill(process, signal);
  }

  Rendezvous rendezvous_;
  Descriptor signals_;
  Spawn spawn_;
  std::map<pid_t, int> running_;
  std::optional<int> status_;
  std::optional<Clock::time_point> deadline_;
  int next_signal_ = SIGTERM;
};

}  // namespace

int run_job(const RunOptions& options) {
  Supervisor supervisor(options.pes);
  supervisor.start(options);
  return supervisor.wait();
}

}  // namespace weft
