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

/// Adds such arguments to a list of `CsvOptions`.
void add_columns(std::vector<std::string>& list, const std::vector<std::string>& arguments);

/// Reads the file. `options.categorical` and `as_text` are such arguments, and are read as
/// categories.
Table read_table(const std::string& path, const CsvOptions& options,
                 const std::vector<std::string>& as_text = {});

/// Reads the file with the column types that the model was fitted on. `options.infer_types`
/// concerns the other columns.
Table read_table_for(const ModelInfo& model, const std::string& path, CsvOptions options);

bool is_model_file(const std::string& path);

/// A file of comma-separated numbers without a header.
Matrix read_matrix(const std::string& path);

}  // namespace randlearn::cli
