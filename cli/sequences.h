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

/// Holds back the last sequence of each block of a file, which may go on in the next.
class WholeSequences {
 public:
  /// The first two are as for `in_sequences`. Without such a column, it holds back the rows of a
  /// file only if it is `one_sequence`.
  explicit WholeSequences(std::string column, std::string usual = "sequence",
                          bool one_sequence = false)
      : column_(std::move(column)), usual_(std::move(usual)), one_sequence_(one_sequence) {}

  /// The rows that are ready, which may be none.
  Table take(const Table& block, bool ends_file);

 private:
  std::string column_;
  std::string usual_;
  bool one_sequence_;
  Table held_;
};

/// The name of a model's own column of sequences, or the usual one.
std::string sequence_column_of(const ModelInfo& model);

/// Whether trees are to be found in a column of a table, rather than in a file of their own.
bool is_table_file(const std::string& path);

/// The trees in one column of text.
Table trees_in(const Table& table, const std::string& column);

/// A file as a fitted model takes it.
struct ModelData {
  /// `column` is the value of `declare_sequence`'s flag.
  ModelData(const ModelInfo& model, const std::string& path, const ReadFlags& flags,
            const ReadPlan& plan, const std::string& column);
  /// Of rows that were read with the model's types.
  ModelData(const ModelInfo& model, Table rows, const std::string& column);

  /// Where targets and weights are: all columns of a table, or the targets of a file of trees.
  Table columns;
  Table inputs;
};

}  // namespace randlearn::cli
