#pragma once

// How the commands find sequences and trees in their files.

#include <string>

#include "command.h"
#include "input.h"
#include "randlearn/fit.h"

namespace randlearn::cli {

void declare_sequence(Arguments& arguments, std::string& column);

/// In the sequences that `column` names. Without one, a column called `usual` serves if it is
/// there.
Table in_sequences(const Table& table, const std::string& column,
                   const std::string& usual = "sequence");

/// Whether trees are to be found in a column of a table, rather than in a file of their own.
bool is_table_file(const std::string& path);

/// The trees in one column of text.
Table trees_in(const Table& table, const std::string& column);

/// A file as a fitted model takes it.
struct ModelData {
  /// `column` is the value of `declare_sequence`'s flag. `options` are as for `read_table_for`.
  ModelData(const ModelInfo& model, const std::string& path, const ReadFlags& flags,
            const ReadPlan& plan, const std::string& column);

  /// Where targets and weights are: all columns of a table, or the targets of a file of trees.
  Table columns;
  Table inputs;
};

}  // namespace randlearn::cli
