#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cstdlib>
#include <ostream>
#include <sstream>

#include "weft/base/descriptor.h"
#include "weft/base/error.h"

namespace weft::test {
namespace {

// Appending keeps the lines of several writers whole.
Descriptor capture_file() {
  Descriptor file(check_system(memfd_create("output", MFD_CLOEXEC), "make a file for a command's output"));
  check_system(fcntl(file.get(), F_SETFL, O_APPEND), "set a file to append");
  return file;
}

std::string contents(const Descriptor& file) {
  std::string text(lseek(file.get(), 0, SEEK_END), '\0');
  text.resize(check_system(pread(file.get(), text.data(), text.size(), 0), "read a command's output"));
  return text;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\n--- out\n" << outcome.out << "--- err\n" << outcome.err;
}

Outcome run(const Command& command, std::chrono::seconds limit) {
  Command words = Command{"timeout", "--kill-after=5", std::to_string(limit.count()), "env"} + command;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  const Descriptor out = capture_file();
  const Descriptor err = capture_file();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw_system_error("start " + command.front(), failure);

  int status = 0;
  check_system(waitpid(child, &status, 0), "wait for " + command.front());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents(out), contents(err)};
}

Command operator+(Command front, const Command& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

std::string path_from(const char* variable) {
  if (const char* path = std::getenv(variable)) return path;
  throw Error("{} is not set: run this test through `meson test`", variable);
}

bool on_path(std::string_view program) {
  return run({"sh", "-c", "command -v \"$0\"", std::string(program)}).status == 0;
}

std::vector<std::string> lines_with(const std::string& text, std::string_view part) {
  std::vector<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(part) != std::string::npos) found.push_back(line);
  }
  return found;
}

}  // namespace weft::test
