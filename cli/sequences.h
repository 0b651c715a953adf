#pragma once

// How the commands find sequences and trees in their files.

#include <string>

#include "command.h"
#include "input.h"
#include "randlearn/fit.h"
#include "whole_sequences.h"

namespace randlearn::cli {

void declare_sequence(Arguments& arguments, std::string& column);
void declare_separate_files(Arguments& arguments, bool& separate);

/// In the sequences that `column` names. Without one, a column called `usual` serves if it is
/// there.
Table in_sequences(const Table& table, const std::string& column,
                   const std::string& usual = "sequence");

/// For new rows: with the model's own column of sequences, unless `column` names another.
SequenceRules sequence_rules(const Model& model, const std::string& column);

/// Whether trees are to be found in a column of a table, rather than in a file of their own.
bool is_table_file(const std::string& path);

/// The trees in one column of text.
Table trees_in(const Table& table, const std::string& column);

/// A file as a fitted model takes it.
struct ModelData {
  /// `column` is the value of `declare_sequence`'s flag.
  ModelData(const Model& model, const std::string& path, const ReadFlags& flags,
            const ReadPlan& plan, const std::string& column);
  /// Of rows that were read with the model's types.
  ModelData(const Model& model, Table rows, const std::string& column);

  /// Where targets and weights are: all columns of a table, or the targets of a file of trees.
  Table columns;
  Table inputs;
  RowOrder order;  ///< Of both, among the file's rows.
};

}  // namespace randlearn::cli
