#pragma once

// From what the user says of files to the plan of their reader.

#include <string>
#include <vector>

#include "data/files/file_blocks.h"
#include "randlearn/files.h"

namespace randlearn::files {

/// Of the options, it takes the threads.
ReadPlan read_plan_of(const DataFiles& data, const Options& options = {});

/// The plan, with the column types that the model was fitted on. `plan.others` concerns the rest.
ReadPlan with_types_of(const ModelInfo& model, ReadPlan plan, const Listener::Hear& warn);

/// Zeros leave no trace in LIBSVM, so one block does not show all the columns. Returns whether the
/// plan has gained them, after which the reading must start again.
bool find_all_columns(ReadPlan& plan, const DataFiles& data, const FileBlock& front);

/// Refuses a setting that names a column that the table lacks.
void check_columns(const DataFiles& data, const Table& table);

/// All of the one file, with its columns checked.
Table read_whole(const DataFiles& data, const ReadPlan& plan, const Listener& listener,
                 ReadReport* report = nullptr);

/// Whether the library wrote it, as far as its name and its first bytes tell.
bool is_saved_file(const std::string& path);

/// For messages: "a.csv and 2 more".
std::string files_name(const std::vector<std::string>& paths);

/// The names of the columns that arguments give by name, by position from 1, or as lists of either.
std::vector<std::string> column_names(const Table& table,
                                      const std::vector<std::string>& arguments);

/// Adds such arguments to a list of a `ReadPlan`.
void add_columns(std::vector<std::string>& list, const std::vector<std::string>& arguments);

/// The column that the argument names, or none if it is empty.
Table exposure_in(const Table& table, const std::string& argument);

/// It stays if the model takes it as an input too.
Table without_exposure(const ModelInfo& model, const Table& columns, const Table& exposure);

/// The one that was asked for, or else the model's own.
std::string exposure_for(const ModelInfo& model, const DataFiles& data);

}  // namespace randlearn::files
