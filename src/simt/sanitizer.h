// AddressSanitizer's hooks. They are weak, so they work when only the program was built with it.
#pragma once

#include <cstddef>

extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom, std::size_t* old_size);
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* start, std::size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, std::size_t size);
}

namespace simt {

inline bool under_sanitizer() { return __asan_poison_memory_region != nullptr; }

inline void poison(const void* start, std::size_t bytes) {
  if (under_sanitizer()) __asan_poison_memory_region(start, bytes);
}

inline void unpoison(const void* start, std::size_t bytes) {
  if (under_sanitizer()) __asan_unpoison_memory_region(start, bytes);
}

}  // namespace simt
