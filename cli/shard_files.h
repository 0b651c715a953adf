#pragma once

// The files of a fit that a batch scheduler runs: one plan, and a part for each job.

#include <string>
#include <vector>

#include "checkpoint.h"

namespace randlearn::cli {

struct PlanFile {
  std::shared_ptr<const Plan> plan;
  std::vector<Shard> shards;  ///< That it was made from.
  std::string reading;        ///< See `LabelledData::saved`.
  std::string id = {};        ///< Of a file that was loaded.

  [[nodiscard]] std::string to_bytes() const;
  static PlanFile load(const std::string& path);

  /// Where a file's rows stand among all. A file that the plan has not seen gets a place far off.
  [[nodiscard]] Index place_of(const Shard& shard) const;
};

struct PartFile {
  Learning learning;
  std::string plan_id;
  std::vector<Shard> shards;   ///< That it has summed.
  std::vector<Shard> planned;  ///< Those of the plan.

  [[nodiscard]] std::string to_bytes() const;
  static PartFile load(const std::string& path);
};

}  // namespace randlearn::cli
