// How a PE's process ends when its job does, and the threads that wait for that.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace weft {

// Flushes stdio, calls `last_words` and exits with no exit handler. It does so within seconds even if another thread
// holds a stream. When several threads call it, the first decides the status.
[[noreturn]] void exit_process(int status, const std::function<void()>& last_words = {});

// For a process that can tell nobody else: prints `message`, unless it is empty, and exits in the same way.
[[noreturn]] void exit_alone(int status, std::string_view message);

// Flushes standard output, unless another thread holds it, so that what was printed comes before a last message.
void flush_output();

// True for one caller with this `job` on this host, for as long as its process lives.
bool claim_on_this_host(const std::string& job);

// Runs `work` in a thread that nobody joins and that receives none of the program's signals.
void run_in_background(std::function<void()> work);

}  // namespace weft
