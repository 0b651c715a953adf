#pragma once

#include <functional>
#include <list>
#include <memory>

#include "checkpoint.h"
#include "core/spool.h"
#include "fit/internal_fit.h"

namespace randlearn::cli {

/// Learns from files of any size, a block at a time.
class FileFit {
 public:
  /// The data and the checkpoint must outlive it. `resumed` is what the checkpoint gave.
  FileFit(const LabelledData& data, ReadPlan plan, Options options, Checkpoint& checkpoint,
          std::optional<Progress> resumed);

  /// All the data, if it is a single block.
  std::optional<Dataset> whole();

  /// Reads the files once, for their sample.
  Survey& survey();

  /// After `survey`.
  std::shared_ptr<const Plan> plan();

  /// For a method that can be summed, in as many readings as that takes.
  ModelParts model();

  /// Reads the files once into `start`. `place` gives the position of a file's first row.
  Learning& learn(Learning start, const std::function<Index(const Shard&)>& place);

  /// Says that no further reading follows the next, so that a pipe needs no copy.
  void read_once() { spools_.clear(); }

  /// Some of the rows.
  [[nodiscard]] Dataset sample();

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

  const LabelledData& data_;
  ReadPlan read_plan_;
  Options options_;
  Checkpoint& checkpoint_;
  bool resumed_;
  Progress progress_;
  std::list<Spool> spools_;
  std::unique_ptr<DataStream> first_;  // until it is used
  FileHabits habits_;
  bool single_block_ = false;
  std::size_t passes_ = 0;
  Monitor monitor_;
};

}  // namespace randlearn::cli
