// Memory is read, written and mapped here by raw system calls: AddressSanitizer would object to libc's wrappers
// crossing the gaps that it keeps between variables.
#include "weft/core/program_data.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <vector>

#include "weft/base/error.h"
#include "weft/base/log.h"
#include "weft/core/allocator.h"
#include "weft/core/shared_slots.h"
#include "weft/core/write_gate.h"
#include "weft/platform/words.h"

namespace weft::core {
namespace {

const std::size_t kPage = getpagesize();

constexpr const char* kLost = "the program has closed the descriptor that holds its global variables";

// Whole pages of a writable load segment. From `zeroed` on they have no contents in the executable's file.
struct Piece {
  std::uintptr_t start;
  std::uintptr_t zeroed;
  std::uintptr_t end;
};

// Never destroyed: a fork may come from an exit handler.
ProgramData& data = *new ProgramData;
std::vector<Piece>& pieces = *new std::vector<Piece>;

ino_t inode = 0;

ino_t inode_of(const Descriptor& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 ? status.st_ino : 0;
}

// A program that closes descriptors which it did not open may since have given the number to another file.
bool file_is_lost() { return inode_of(data.file) != inode; }

std::size_t offset_of(std::uintptr_t address) { return address - address_of(data.start); }

// The loader reports the executable first.
int find_pieces(dl_phdr_info* executable, std::size_t /*size*/, void* /*unused*/) {
  const std::span headers(executable->dlpi_phdr, executable->dlpi_phnum);
  std::uintptr_t read_only_end = 0;
  for (const auto& header : headers) {
    if (header.p_type == PT_GNU_RELRO) read_only_end = executable->dlpi_addr + header.p_vaddr + header.p_memsz;
  }
  for (const auto& header : headers) {
    const std::uintptr_t start = executable->dlpi_addr + header.p_vaddr;
    const std::uintptr_t end = start + header.p_memsz;
    if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0 || end <= read_only_end) continue;
    pieces.push_back(
        {std::max(start, read_only_end) & -kPage, round_up(start + header.p_filesz, kPage), round_up(end, kPage)});
    data.layout = (data.layout * 31 + header.p_vaddr) * 31 + header.p_memsz;
  }
  return 1;
}

// `call` is SYS_pwrite64 or SYS_pread64.
bool move_bytes(long call, std::uintptr_t address, std::size_t bytes, std::size_t offset) {
  for (std::size_t done = 0; done < bytes;) {
    const long moved = syscall(call, data.file.get(), address + done, bytes - done, offset + done);
    if (moved <= 0) return false;
    done += moved;
  }
  return true;
}

// Pages that were never touched stay holes, so a large unused array costs nothing.
bool save(const Piece& piece, const Descriptor& page_map) {
  constexpr std::uint64_t kPresentOrSwapped = 3ULL << 62;
  std::array<std::uint64_t, 512> entries{};
  for (std::uintptr_t batch = piece.start; batch < piece.end; batch += entries.size() * kPage) {
    entries.fill(kPresentOrSwapped);  // what a kernel without a page map leaves us to assume
    syscall(SYS_pread64, page_map.get(), entries.data(), sizeof(entries), batch / kPage * sizeof(entries[0]));
    for (std::size_t i = 0; i < entries.size() && batch + i * kPage < piece.end; ++i) {
      const std::uintptr_t page = batch + i * kPage;
      const bool touched = page < piece.zeroed || (entries[i] & kPresentOrSwapped) != 0;
      if (touched && !move_bytes(SYS_pwrite64, page, kPage, offset_of(page))) return false;
    }
  }
  return true;
}

void move_to_file(const Piece& piece) {
  const Descriptor page_map(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  char* const start = reinterpret_cast<char*>(piece.start);
  const std::size_t bytes = piece.end - piece.start;

  const WriteGate gate(start, bytes);
  if (!save(piece, page_map) || syscall(SYS_mmap, start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                                        data.file.get(), offset_of(piece.start)) == -1) {
    const int cause = errno;
    mprotect(start, bytes, PROT_READ | PROT_WRITE);
    throw_system_error("share the program's global variables", cause);
  }
}

// The copy is taken before the fork, as the parent may change the variables as soon as it returns.
thread_local long snapshot = -1;

void before_fork() {
  if (!data.file || file_is_lost()) return;
  snapshot = syscall(SYS_mmap, nullptr, data.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                     -1, 0);
  for (off_t end = 0; snapshot != -1;) {
    const off_t start = lseek(data.file.get(), end, SEEK_DATA);
    if (start < 0) break;
    end = lseek(data.file.get(), start, SEEK_HOLE);
    if (!move_bytes(SYS_pread64, snapshot + start, end - start, start)) {
      syscall(SYS_munmap, std::exchange(snapshot, -1), data.bytes);
    }
  }
}

void after_fork_in_parent() {
  if (snapshot != -1) syscall(SYS_munmap, std::exchange(snapshot, -1), data.bytes);
}

void after_fork_in_child() {
  if (!data.file) return;
  for (const Piece& piece : pieces) {
    const std::size_t bytes = piece.end - piece.start;
    if (snapshot == -1 || syscall(SYS_mremap, snapshot + offset_of(piece.start), bytes, bytes,
                                  MREMAP_MAYMOVE | MREMAP_FIXED, piece.start) == -1) {
      log_line(file_is_lost() ? kLost : "fork: no memory for the child's copy of the global variables");
      _exit(EXIT_FAILURE);
    }
  }
  snapshot = -1;
  data = {};
}

void move_all() {
  pieces.clear();
  data = {};
  dl_iterate_phdr(find_pieces, nullptr);
  if (pieces.empty()) throw Error("the executable has no writable segment");
  data.start = reinterpret_cast<char*>(pieces.front().start);
  data.bytes = offset_of(pieces.back().end);
  data.file = make_memory_file("weft globals", data.bytes);
  inode = inode_of(data.file);
  for (const Piece& piece : pieces) move_to_file(piece);
}

// The best time to move is when the library is loaded: as a rule there is no other thread yet, and little to copy.
// The fork handlers come before any of the program's, so a child has its copy when those run.
std::exception_ptr start_at_load() noexcept {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  try {
    if (__libc_single_threaded != 0) move_all();
    return nullptr;
  } catch (const std::exception&) {
    return std::current_exception();
  }
}
const std::exception_ptr failure_at_load = start_at_load();

}  // namespace

const ProgramData& share_program_data() {
  if (failure_at_load) std::rethrow_exception(failure_at_load);
  if (!data.file) move_all();
  if (file_is_lost()) throw Error("{}", kLost);
  return data;
}

}  // namespace weft::core
