#pragma once

#include <string>

#include "core/safetensors.h"
#include "randlearn/table.h"

namespace randlearn {

/// All of a table but its groups, under names that start with `prefix`. The reader checks them.
void write_table(Safetensors& file, const std::string& prefix, const Table& table);
Table read_table(const Safetensors& file, const std::string& prefix);

}  // namespace randlearn
