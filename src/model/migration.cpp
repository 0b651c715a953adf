#include "model/migration.h"

#include <nlohmann/json.hpp>

#include "core/text.h"
#include "model/envelope.h"

namespace randlearn {
namespace {

using Json = nlohmann::json;

// Version 1 did not name the kind of a map, which showed in what lay under its prefix.
void name_maps(Safetensors& file) {
  const auto mark = [&](const std::string& name, std::string_view sign, const char* kind) {
    if (name.ends_with(sign))
      file.metadata.emplace(name.substr(0, name.size() - sign.size()) + "map", kind);
  };
  for (const auto& entry : file.tensors) {
    const std::string& name = entry.first;
    mark(name, "layer.weights", "layer");
    if (!name.starts_with("blend.")) continue;
    // In the order of the names, so that these two come before the variables under them.
    mark(name, "boxes", "boxes");
    mark(name, "centres", "laplace");
    mark(name, "columns", "variables");
  }
  const bool trees = Json::parse(file.metadata.at("options")).value("method", "") == "tree-esn";
  for (auto& [name, text] : file.metadata) {
    if (!name.ends_with("recurrence")) continue;
    mark(name, "recurrence", "reservoir");
    Json recurrence = Json::parse(text);
    recurrence["trees"] = trees;
    text = recurrence.dump();
  }
}

// A checkpoint of version 1 has its command's flags as they were typed, and a later one has one
// spelling for each character.
void respell_flags(std::string& progress) {
  Json fields = Json::parse(progress);
  std::string job = fields.at("job").get<std::string>() + " ";
  for (const char* flag : {" --decimal ", " --delimiter "}) {
    for (const auto& [typed, usual] : {std::pair(", ", "comma "),
                                       {". ", "point "},
                                       {"semicolon ", "';' "},
                                       {"'\\t' ", "tab "},
                                       {"'\t' ", "tab "},
                                       {"' ' ", "space "}})
      replace_all(job, flag + std::string(typed), flag + std::string(usual));
  }
  job.pop_back();
  fields["job"] = job;
  progress = json_text(fields);
}

}  // namespace

void migrate(Safetensors& file) {
  // Without scores for the lower bounds, the intervals are the same on both sides.
  if (const auto upper = file.tensors.find("spread.scores"); upper != file.tensors.end())
    file.tensors.emplace("spread.lower_scores", upper->second);
  if (file.metadata.at("format_version") != "1") return;
  name_maps(file);
  if (file.metadata.contains("progress")) respell_flags(file.metadata["progress"]);
}

}  // namespace randlearn
