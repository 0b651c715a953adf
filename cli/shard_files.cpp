#include "shard_files.h"

#include "core/file.h"
#include "fit/sums/state_file.h"

namespace randlearn::cli {

std::string PlanFile::to_bytes() const {
  Safetensors file;
  write_state(file, "plan.", *plan);
  write_shards(file, "shards", shards);
  file.metadata["reading"] = reading;
  return seal(std::move(file), plan->options(), FileKind::plan);
}

PlanFile PlanFile::load(const std::string& path) {
  PlanFile loaded;
  unseal(read_file(path), input_name(path), FileKind::plan,
         [&](const Safetensors& file, const Options& options) {
           loaded = {std::make_shared<const Plan>(read_plan(file, "plan.", options)),
                     read_shards(file, "shards"), file.metadata.at("reading"), file.checksum()};
         });
  return loaded;
}

Index PlanFile::place_of(const Shard& shard) const {
  for (const Shard& known : shards) {
    if (known.signature == shard.signature) return known.first;
  }
  return (Index{1} << 51) + (std::stol(shard.signature.substr(0, 8), nullptr, 16) << 19);
}

std::string PartFile::to_bytes() const {
  Safetensors file;
  write_state(file, "learner.", learning);
  file.metadata["plan_id"] = plan_id;
  write_shards(file, "shards", shards);
  write_shards(file, "planned", planned);
  return seal(std::move(file), learning.options, FileKind::part);
}

PartFile PartFile::load(const std::string& path) {
  PartFile loaded;
  unseal(read_file(path), input_name(path), FileKind::part,
         [&](const Safetensors& file, const Options& options) {
           loaded = {read_learning(file, "learner.", options), file.metadata.at("plan_id"),
                     read_shards(file, "shards"), read_shards(file, "planned")};
           require_agreement(loaded.learning.plan != nullptr, "the part and its plan");
         });
  return loaded;
}

}  // namespace randlearn::cli
