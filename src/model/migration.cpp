#include "model/migration.h"

#include <nlohmann/json.hpp>

namespace randlearn {
namespace {

// Version 1 did not name the kind of a map, which showed in what lay under its prefix.
void name_maps(Safetensors& file) {
  using Json = nlohmann::json;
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

}  // namespace

void migrate(Safetensors& file) {
  if (file.metadata.at("format_version") == "1") name_maps(file);
}

}  // namespace randlearn
