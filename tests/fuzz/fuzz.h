#pragma once

// Whatever the bytes, the library either works or throws one of its own errors.

#include <cstdint>
#include <string_view>

#include "data/encoder.h"
#include "data/files/reader.h"
#include "randlearn/error.h"

namespace randlearn::fuzz {

/// Each fuzzer defines it.
void try_bytes(std::string_view bytes);

/// Reads a table, and encodes it as a fit would.
inline void try_table(std::string_view bytes, ReadPlan plan) {
  plan.threads = 1;
  ReadReport report;
  Table table = parse_table(Bytes(bytes), "data", plan, report);
  if (table.cols() > 1 && table[0].is_series()) table = table.drop({table.columns().back().name()});
  if (table.cols() > 1000) return;
  ThreadPool pool(1);
  const RowSet rows{table.rows()};
  const Encoder encoder = fit_encoder(
      pool, table, rows, {.series = table.cols() > 0 && table[0].is_series()}, report.warnings);
  const Array<double> inputs(rows.count, encoder.width());
  EncodedTable(encoder, table).read<double>(rows, 0, inputs);
}

}  // namespace randlearn::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): a fuzzer is one file
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  randlearn::fuzz::try_bytes({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const randlearn::Error&) {
  return 0;
}
