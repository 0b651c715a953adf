#pragma once

#include <map>
#include <string>
#include <vector>

#include "command.h"
#include "data/files/reader.h"
#include "randlearn/model.h"

namespace randlearn::cli {

/// The flags that say how a data file is read.
class ReadFlags {
 public:
  /// With `typed`, also those that set the types of columns, which a model otherwise knows.
  ReadFlags(Arguments& arguments, bool typed);

  /// Of the options, it takes the threads.
  [[nodiscard]] ReadPlan plan(const Options& options = {}) const;

  /// Reads the file, warns of its guesses, and refuses a flag that names a column that it lacks.
  Table read(const std::string& path, const ReadPlan& plan, ReadReport* report = nullptr) const;

  /// Likewise, with the column types that the model was fitted on. `plan.others` concerns the rest.
  [[nodiscard]] Table read_for(const ModelInfo& model, const std::string& path,
                               ReadPlan plan) const;

  /// Refuses a flag that names a column that the table lacks.
  void check_columns(const Table& table) const;

  /// By flag.
  [[nodiscard]] std::map<std::string, std::vector<std::string>> values() const;
  void set_values(const std::map<std::string, std::vector<std::string>>& values);

  /// The same flags, for a shell, each after a space.
  [[nodiscard]] std::string as_typed() const;

 private:
  std::vector<std::string> missing_;
  std::vector<std::string> categorical_;
  std::vector<std::string> numeric_;
  std::vector<std::string> multiply_;
  bool all_rows_ = false;
  std::map<std::string, std::string> words_;  // the other flags
};

/// The plan, with the column types that the model was fitted on.
ReadPlan with_types_of(const ModelInfo& model, ReadPlan plan);

/// For messages: "a.csv and 2 more".
std::string files_name(const std::vector<std::string>& paths);

/// The names of the columns that arguments give by name, by position from 1, or as lists of either.
std::vector<std::string> column_names(const Table& table,
                                      const std::vector<std::string>& arguments);

/// Adds such arguments to a list of a `ReadPlan`.
void add_columns(std::vector<std::string>& list, const std::vector<std::string>& arguments);

/// A flag once for each value, for a shell, each after a space.
std::string shell_flags(const std::string& flag, const std::vector<std::string>& values);

bool is_model_file(const std::string& path);

/// A file of numbers without a header.
Matrix read_matrix(const std::string& path);

}  // namespace randlearn::cli
