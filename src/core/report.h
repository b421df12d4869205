// What weft-info, SHMEM_VERSION and SHMEM_INFO print.
#pragma once

#include <string>

#include "weft/core/job.h"

namespace weft::core {

std::string describe_version();

// The backends, devices and settings, as a process outside any job sees them.
std::string describe_host();

// This PE's host, GPU and transport, on one line.
std::string describe_pe(Job& job);

// Collective. PE 0 prints what the environment asks for.
void report_start(Job& job);

}  // namespace weft::core
