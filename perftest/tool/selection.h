// From the command line to the cases that it asks for.
#pragma once

#include "measure.h"

namespace weft::perftest {

// Throws an Error that says what to choose from if the options name something that does not exist.
std::vector<Case> select_cases(const Options& options);

// The PE that PE 0 addresses.
int peer_of(const Options& options);

// Whether the options ask for "init" or "matrix", which are not in the catalogue.
bool asks_for(const Options& options, const char* name);

// One case for each pair of PEs.
std::vector<Case> matrix_cases(const Options& options);

}  // namespace weft::perftest
