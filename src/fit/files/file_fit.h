#pragma once

#include <functional>
#include <list>
#include <memory>

#include "core/spool.h"
#include "fit/files/checkpoint.h"
#include "fit/internal_fit.h"

namespace randlearn::files {

/// Learns from files of any size, a block at a time.
class FileFit {
 public:
  /// The data, the checkpoint and the listener must outlive it. It opens the checkpoint.
  FileFit(const DataFiles& data, ReadPlan plan, Options options, Checkpoint& checkpoint,
          const Listener& listener);

  /// All the data, if it is a single block.
  std::optional<Dataset> whole();

  /// Reads the files once, for their sample.
  Survey& survey();

  /// After `survey`.
  std::shared_ptr<const Plan> plan();

  /// In as many readings as that takes. A `time_budget` has been running `since` then.
  ModelParts model(Clock::time_point since);

  /// Reads the files once into `start`. `place` gives the position of a file's first row.
  Learning& learn(Learning start, const std::function<Index(const Shard&)>& place);

  /// Says that no further reading follows the next, so that a pipe needs no copy.
  void read_once() { spools_.clear(); }

  [[nodiscard]] const FileHabits& habits() const { return habits_; }
  [[nodiscard]] const std::vector<Shard>& shards() const { return progress_.shards; }

 private:
  using Visit = std::function<void(Context&, Block, Shard&)>;

  std::unique_ptr<DataStream> start_reading();
  void add_shard(const Shard& shard);
  void take(Context& context, const DataStream& stream, Block block, const Visit& visit);
  void save_if_due(RunningTally* running);
  void read(const std::string& stage, const Visit& visit, RunningTally* running = nullptr);
  std::shared_ptr<const Tally> run(const Pass& pass);

  const DataFiles& data_;
  ReadPlan read_plan_;
  Options options_;
  MethodFacts method_{options_};
  Checkpoint& checkpoint_;
  const Listener& listener_;
  Progress progress_;
  std::list<Spool> spools_;
  std::unique_ptr<DataStream> first_;  // until it is used
  FileHabits habits_;
  bool single_block_ = false;  // and not resumed
  std::size_t passes_ = 0;
};

}  // namespace randlearn::files
