#pragma once

#include "randlearn/read.h"
#include "report.h"

namespace randlearn::cli {

/// How a file was read, and what a fit would make of each of its columns.
Report table_report(const Table& table, const ReadReport& file);

}  // namespace randlearn::cli
