#include <map>

#include "core/fail.h"
#include "core/text.h"
#include "fit/internal_fit.h"
#include "model/model_file.h"
#include "output.h"
#include "report.h"
#include "shard_files.h"

namespace randlearn::cli {
namespace {

class Merge {
 public:
  explicit Merge(Arguments& arguments) {
    arguments.several("PART", parts_, "The files that fit --plan wrote.");
    arguments.required("-o,--output", output_, "The model file to write.");
    arguments.flag("--allow-missing", allow_missing_,
                   "Make a model even if no part has some of the planned files.");
    declare_json(arguments, json_);
    for (const char* name : {"alpha", "device", "n_jobs"}) arguments.option(name, options_);
  }

  void run() {
    const Clock::time_point start = Clock::now();
    if (output_ == "-") fail<UsageError>("standard output takes the summary, so -o needs a file");
    refuse_overwriting(output_, parts_);
    OutputFile file(output_);
    const ModelParts model = merged();
    file.write(encode_model(model));
    file.commit();
    print_fit(model_of(model).info(), seconds_since(start), json_);
  }

 private:
  struct Owner {
    std::string part;
    Index rows;
  };

  ModelParts merged() {
    FitSession session(options_, terminal_progress());
    PartFile all = PartFile::load(parts_[0]);
    claim(all, parts_[0]);
    for (std::size_t i = 1; i < parts_.size(); ++i) {
      session.context.report("merging",
                             static_cast<double>(i) / static_cast<double>(parts_.size()));
      PartFile part = PartFile::load(parts_[i]);
      if (part.plan_id != all.plan_id) {
        fail<DataError>("{}: this part is from another plan than {}; fit all shards with one",
                        parts_[i], parts_[0]);
      }
      claim(part, parts_[i]);
      all.learning.merge(session.context, std::move(part.learning));
    }
    const std::string absence = absence_from(all.planned);
    if (!absence.empty() && !allow_missing_)
      fail<DataError>("{}; give its part too, or pass --allow-missing", absence);
    ModelParts model = all.learning.solve(session.context, options_);
    if (!absence.empty()) model.info.report.warnings.push_back(absence);
    return model;
  }

  // Empty if the parts have all planned rows.
  [[nodiscard]] std::string absence_from(const std::vector<Shard>& planned) const {
    std::vector<std::string> absent;
    for (const Shard& shard : planned) {
      const auto owner = owners_.find(shard.signature);
      if (owner == owners_.end() || owner->second.rows < shard.rows) absent.push_back(shard.name);
    }
    if (absent.empty()) return {};
    return fmt::format("no part has all the rows of {}, which the plan was made from",
                       quote_all(absent));
  }

  // By the rows rather than by the name, so that a copy is known too.
  void claim(const PartFile& part, const std::string& path) {
    for (const Shard& shard : part.shards) {
      const auto [owner, is_new] = owners_.emplace(shard.signature, Owner{path, shard.rows});
      if (is_new) continue;
      fail<DataError>("{}: the rows of {} are given twice, here and in {}; give each part once",
                      path, shard.name, owner->second.part);
    }
    for (const Shard& shard : part.shards) {
      for (const std::string& name : shard.sequences) {
        const auto [other, is_new] = sequences_.emplace(name, path);
        if (is_new) continue;
        fail<DataError>(
            "{}: the sequence {} has other steps in {}, which was fitted apart; give its files to "
            "one fit, or if each file has sequences of its own, plan with --separate-files",
            path, quote(name), other->second);
      }
    }
  }

  std::vector<std::string> parts_;
  std::string output_;
  Options options_;
  bool allow_missing_ = false;
  bool json_ = false;
  std::map<std::string, Owner> owners_;           // of the shards, by their signatures
  std::map<std::string, std::string> sequences_;  // the part of each name
};

}  // namespace

Command merge_command() {
  return command_of<Merge>("merge", "Make one model of the parts that were fitted from one plan.");
}

}  // namespace randlearn::cli
