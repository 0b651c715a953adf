#pragma once

// Fits from files of any size, as the command makes them. docs/scaling.md has the rules.

#include <functional>
#include <string>
#include <vector>

#include "randlearn/fit.h"
#include "randlearn/read.h"

namespace randlearn {

/// Files with the same columns, and the roles of those. A column is given by its name or by its
/// position from 1, and several as a list between commas.
struct DataFiles {
  std::vector<std::string> paths;        ///< "-" is standard input.
  std::vector<std::string> target = {};  ///< ARFF, LIBSVM and trees have one of their own.
  std::vector<std::string> ignore = {};
  std::vector<std::string> sample_weight = {};
  std::vector<std::string> group = {};  ///< As `Dataset::groups`.
  std::string sequence = {};    ///< Names each row's sequence. By default the column "sequence".
  bool separate_files = false;  ///< Whether a name means another sequence in each file.
  ReadOptions read = {};
  std::string exposure = {};  ///< As `Dataset::exposure`.
  bool wide = false;          ///< Whether each row is a series, for the method "convolution".
};

/// The other files of a fit. Each may be left empty.
struct FileJob {
  std::string output = {};        ///< Gets the result, whole or not at all.
  std::string checkpoint = {};    ///< By default `output`, with ".checkpoint" added.
  bool resume = false;            ///< Whether to go on from the checkpoint, if there is one.
  double checkpoint_seconds = 5;  ///< The least time between two.
  std::string grow = {};          ///< A model of the same single file, as for `grow`.
};

/// Hears of the work while it runs. Messages may come on several threads at once.
struct Listener {
  using Hear = std::function<void(const std::vector<std::string>& messages)>;

  Monitor monitor = {};
  /// Of doubtful guesses about the files. Those about the model are in its report.
  Hear warn = [](const auto& /*messages*/) {};
  /// Of what is in order, but may not be expected.
  Hear note = [](const auto& /*messages*/) {};
};

/// What `write_report` can use of a fit.
struct FitDetails {
  Table inputs;  ///< All or some of the rows.
  double seconds = 0;
};

/// Trains a model, by default with the method "auto".
Model fit_files(const DataFiles& data, const Options& options = {}, const FileJob& job = {},
                const Listener& listener = {}, FitDetails* details = nullptr);

/// All rows of one file, in their roles for a fit with these options.
Dataset read_dataset(const DataFiles& data, const Options& options = {},
                     const Listener& listener = {});

/// What went into a plan or a part.
struct ShardCount {
  std::string plan;  ///< For a part, the checksum of its plan.
  Index files = 0;
  Index rows = 0;
};

/// Settles all of a model but its readout, so that shards can be fitted apart. The job's `output`
/// gets the plan.
ShardCount plan_files(const DataFiles& data, const Options& options, const FileJob& job,
                      const Listener& listener = {});

/// Sums some shards by the file `plan`, which has the columns' roles and the options. So `data`
/// has only paths, and `machine` only options such as `n_jobs`. The job's `output` gets the part.
ShardCount fit_part(const DataFiles& data, const std::string& plan, const Options& machine,
                    const FileJob& job, const Listener& listener = {});

/// One model of the parts of one plan. `changes` may have another `alpha`, and the machine's
/// options. With `allow_missing`, a planned shard that no part has is only a warning.
Model merge_parts(const std::vector<std::string>& parts, const Options& changes = {},
                  bool allow_missing = false, const Monitor& monitor = {});

}  // namespace randlearn
