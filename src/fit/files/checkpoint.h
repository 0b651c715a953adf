#pragma once

// What a fit of files has found so far, and the file that keeps it.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/clock.h"
#include "core/safetensors.h"
#include "fit/files/data_stream.h"
#include "fit/sums/learning.h"

namespace randlearn::files {

/// One of the files of a fit.
struct Shard {
  std::string name;
  std::string signature;  ///< Of its first block.
  Index first = 0;        ///< The position of its first row.
  Index rows = 0;
  std::vector<std::string> sequences = {};  ///< In a part, the names of those that ended there.
};

void write_shards(Safetensors& file, const std::string& key, const std::vector<Shard>& shards);
std::vector<Shard> read_shards(const Safetensors& file, const std::string& key);

/// A pass, and its tally for the rows so far.
struct Answer {
  std::string question;  ///< The checksum of the pass.
  std::shared_ptr<Tally> tally;
  bool finished = false;
};

struct Progress {
  Cursor cursor;              ///< Of the reading that is under way.
  std::optional<Cursor> end;  ///< Once a reading has got there.
  std::vector<Shard> shards;
  Survey survey;
  std::shared_ptr<const Plan> plan;
  std::vector<Answer> answers;
  std::optional<Learning> learning;  ///< In place of the last three, if there is only one reading.
};

class Checkpoint {
 public:
  /// Checks the job's files. `kind` tells this work from any other with the same options and data.
  Checkpoint(const DataFiles& data, Options options, FileJob job, const std::string& kind);

  /// What to go on from, if the job asks for that.
  std::optional<Progress> open(const Listener& listener);

  /// Does nothing without a file. After a `fault`, the rows from the bad one on may be changed.
  void save(const Progress& progress, bool fault = false);
  [[nodiscard]] bool is_due() const;

  /// Once the result is safe.
  void remove() const;

  [[noreturn]] void refuse_changed() const;

 private:
  [[nodiscard]] Progress load() const;

  FileJob job_;
  Options options_;
  std::string work_;
  std::string stamps_;
  bool summed_;
  std::string path_;  // once it is open, and if the method can be summed
  Clock::time_point saved_ = Clock::now();
  double writing_ = 0;  // the seconds that the last one took
};

}  // namespace randlearn::files
