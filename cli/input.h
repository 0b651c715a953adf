#pragma once

#include <string>
#include <vector>

#include "command.h"
#include "randlearn/csv.h"
#include "randlearn/model.h"

namespace randlearn::cli {

/// The flags that say how a data file is read.
void declare_missing(Arguments& arguments, CsvOptions& options);
void declare_categorical(Arguments& arguments, CsvOptions& options);

/// The names of the columns that arguments give by name, by position from 1, or as lists of either.
std::vector<std::string> column_names(const Table& table,
                                      const std::vector<std::string>& arguments);

/// Reads the file, with `options.categorical` as `column_names` takes it.
Table read_table(const std::string& path, const CsvOptions& options);

/// Reads the file with the column types that the model was fitted on.
Table read_table_for(const ModelInfo& model, const std::string& path, CsvOptions options);

/// The same columns as numbers. Those that `read_table_for` was not told of come as categories.
Table as_numbers(const Table& table);

/// A file of comma-separated numbers without a header.
Matrix read_matrix(const std::string& path);

}  // namespace randlearn::cli
