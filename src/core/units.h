// The translation units that may hold kernels. They come and go with their shared objects, in or out of a job.
#pragma once

#include <optional>
#include <string>

#include "weft/base/gpu.h"
#include "weft/wire/kernel_view.h"

namespace weft::core {

void add_unit(const Unit& unit);
void remove_unit(const Unit& unit);

// The same for a module that the program loaded by hand, whose view is at `view`, until the job ends.
void add_module(void* handle, void* view);
void remove_module(void* handle);

// The backend that the units were built for, if there are any.
std::optional<std::string> backend_of_units();

// Gives the view to every unit, and to those that come later, until it is withdrawn.
void publish_view(Gpu& gpu, const KernelView& view);
void withdraw_view(Gpu& gpu);

}  // namespace weft::core
