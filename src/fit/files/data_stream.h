#pragma once

#include <deque>
#include <optional>

#include "fit/files/case_files.h"
#include "fit/files/labelled_data.h"
#include "fit/files/whole_sequences.h"
#include "fit/sums/survey.h"

namespace randlearn::files {

/// How far a reading of the files has come.
struct Cursor {
  Index blocks = 0;
  Index rows = 0;
  std::uint32_t checksum = 0;  ///< Of the bytes so far.

  bool operator==(const Cursor&) const = default;
};

/// One reading of the files of a fit, as blocks whose columns have their roles.
class DataStream {
 public:
  /// The data and the method must outlive it. A later reading has no need of a `listener`.
  DataStream(const DataFiles& data, ReadPlan plan, const Method& method,
             const Listener& listener = {});

  /// The first block as it is in the file. Only before the other calls.
  const FileBlock& front() { return blocks_.front(); }

  /// Nothing after the last.
  std::optional<Block> next();

  /// Passes over the rows before `cursor`. Returns whether their bytes are those that it was taken
  /// after.
  bool skip_to(const Cursor& cursor);

  [[nodiscard]] const Cursor& cursor() const { return cursor_; }

  /// What the last block came from. Where one of a file gives several, only the first opens the
  /// file and has `rows_read`, and only the last is `last`.
  [[nodiscard]] const FileBlock& latest() const { return latest_; }
  [[nodiscard]] Index rows_read() const { return rows_read_; }

  /// For once a block with rows has come.
  [[nodiscard]] FileHabits habits(const ReadPlan& plan) const {
    return {blocks_.names(), plan.missing, blocks_.form().decimal == ',', steps_};
  }

 private:
  bool read();
  void settle_form(const FileBlock& block);

  const DataFiles& data_;
  const Method& method_;
  bool has_sequences_ = method_.takes == Takes::sequences;
  FileBlocks blocks_;
  SequenceRules rules_{.column = data_.sequence, .separate_files = data_.separate_files};
  WholeSequences sequences_{rules_};
  std::optional<CaseForm> form_;
  std::vector<std::string> steps_;  // of a wide file
  Cursor cursor_;
  FileBlock latest_;
  Index rows_read_ = 0;
  std::deque<Table> ready_;
  bool ends_ = false;  // whether the files do, after those
  bool open_ = false;  // whether rows without a name go on with earlier ones
};

}  // namespace randlearn::files
