// PMI 1.1, the line protocol that MPICH's mpiexec and srun --mpi=pmi2 speak over the descriptor in PMI_FD.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "weft/bootstrap/launcher.h"

namespace weft {

std::unique_ptr<Launcher> connect_pmi();

// The value of `key` in a line such as "cmd=get_result rc=0 value=7f".
std::optional<std::string_view> pmi_field(std::string_view line, std::string_view key);

}  // namespace weft
