#pragma once

#include <functional>
#include <list>
#include <memory>

#include "core/spool.h"
#include "fit/files/checkpoint.h"
#include "fit/row_source.h"

namespace randlearn::files {

/// The rows of files of any size, a block at a time.
class FileFit final : public RowSource {
 public:
  /// The arguments must outlive it. It opens the checkpoint.
  FileFit(const DataFiles& data, ReadPlan plan, const Method& method, Checkpoint& checkpoint,
          const Listener& listener);

  /// All the data, if it is a single block.
  std::optional<Dataset> single_block();

  Survey& survey(const Method& method) override;
  std::shared_ptr<const Plan> plan(Context& context, const Method& method) override;
  std::shared_ptr<const Tally> run(Context& context, const Plan& plan, const Pass& pass) override;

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

  const DataFiles& data_;
  ReadPlan read_plan_;
  const Method& method_;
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
