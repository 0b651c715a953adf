// Puts together the sequences that blocks and files have cut, or whose rows are mixed.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "data/files/file_blocks.h"
#include "model/sequences/step_order.h"

namespace randlearn::files {

/// How the rows of a file form sequences.
struct SequenceRules {
  std::string column;              ///< That names them, by its name or position.
  std::string usual = "sequence";  ///< Serves without one, if it is there.
  bool separate_files = false;     ///< Whether a name means another sequence in each file.
  bool one_piece = false;          ///< Whether a file without names must come whole.
  std::function<std::optional<RowTimes>(const Table&)> times = [](const Table& steps) {
    return step_times(steps);
  };

  /// The position of the column that names the sequences, if there is one.
  [[nodiscard]] std::optional<Index> names_in(const Table& table) const;

  [[nodiscard]] Table in_sequences(const Table& table) const;
};

/// Where steps have times, the order that brings each sequence's rows together. With `by_name` the
/// sequences are sorted too, so that nothing depends on the order of the rows.
RowOrder gathering(const Table& table, const SequenceRules& rules, bool by_name = false);

/// Holds back the last sequence of each block, which may go on in the next block or file. If the
/// first block of a file shows that its rows must be sorted, it holds back all.
class WholeSequences {
 public:
  explicit WholeSequences(SequenceRules rules) : rules_(std::move(rules)) {}

  /// The rows that are ready, in their own order. A named sequence is whole in one table.
  std::vector<Table> take(const FileBlock& block);

 private:
  Table after_earlier_file(const Table& table, std::vector<Table>& ready);
  [[nodiscard]] bool needs_sorting(const Table& table) const;
  void hold(const Table& table);
  void release(bool all, std::vector<Table>& ready);
  void note_ends(const Table& rows);

  SequenceRules rules_;
  std::vector<Table> held_;
  bool starts_file_ = true;
  bool sorts_ = false;
  std::optional<double> latest_;  // of the released steps of a file without names
  std::unordered_map<std::string, std::string> ended_;  // names, and the files that they were in
};

}  // namespace randlearn::files
