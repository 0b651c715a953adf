#pragma once

// The files to learn from, with their columns in their roles.

#include <string>

#include "fit/files/reading.h"
#include "fit/method.h"

namespace randlearn::files {

/// The method says how the targets are read, and whether rows form sequences or trees.
ReadPlan labelled_plan(const DataFiles& data, const Method& method);

/// `named` is the target that the file's format names, if it does.
Dataset in_roles(const DataFiles& data, const Table& table, const std::string& named,
                 const Method& method);

/// `read_dataset`, with what a model is to remember of the file.
Dataset read_labelled(const DataFiles& data, const Method& method, const Listener& listener,
                      FileHabits& habits);

/// Whether trees are to be found in a column of a table, rather than in a file of their own.
bool is_table_file(const std::string& path);

/// The trees in one column of text.
Table trees_in(const Table& table, const std::string& column);

}  // namespace randlearn::files
