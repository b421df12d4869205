#include "weft/tools/oshrun/start_pe.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "weft/base/descriptor.h"
#include "weft/base/error.h"

namespace weft {
namespace {

// Returns only on failure, with errno set. posix_spawn can set neither the parent-death signal nor the binding.
void become(Spawn& how, pid_t parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0) return;
  if (getppid() != parent) _exit(1);
  if (!how.reads_input && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0) return;
  if (how.cores != nullptr && sched_setaffinity(0, sizeof how.cores->cpus, &how.cores->cpus) < 0) return;
  if (setrlimit(RLIMIT_NOFILE, &how.open_files) < 0 || sigprocmask(SIG_SETMASK, &how.blocked, nullptr) < 0) return;

  std::vector<char*> argv;
  argv.reserve(how.command.size() + 1);
  for (std::string& word : how.command) argv.push_back(word.data());
  argv.push_back(nullptr);
  execvp(argv[0], argv.data());

  // As mpirun does, look in the current folder last.
  if (errno == ENOENT && how.command[0].find('/') == std::string::npos) execv(argv[0], argv.data());
}

}  // namespace

pid_t spawn(Spawn& how) {
  std::array<int, 2> ends{};
  check_system(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  const Descriptor failures(ends[0]);
  Descriptor report(ends[1]);

  const pid_t parent = getpid();
  const pid_t child = check_system(fork(), "start another process");
  if (child == 0) {
    become(how, parent);
    const int code = errno;
    _exit(write(report.get(), &code, sizeof code) < 0 ? 126 : 127);
  }

  report = {};
  int code = 0;
  if (read(failures.get(), &code, sizeof code) <= 0) return child;  // a successful exec closes the pipe
  waitpid(child, nullptr, 0);
  throw CannotStart{code};
}

}  // namespace weft
