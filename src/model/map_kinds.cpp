#include "model/map_kinds.h"

#include <map>

#include "core/fail.h"
#include "core/text.h"
#include "features/boxes.h"
#include "features/convolutions.h"
#include "features/laplace.h"
#include "features/layer_map.h"
#include "features/stages.h"
#include "model/sequences/recurrence.h"

namespace randlearn {
namespace {

std::map<std::string, MapReader>& map_readers() {
  static std::map<std::string, MapReader> readers = {
      {"layer", read_layer_map},           {"variables", read_variables},  {"boxes", read_boxes},
      {"laplace", read_laplace},           {"reservoir", read_recurrence}, {"stages", read_stages},
      {"convolutions", read_convolutions},
  };
  return readers;
}

}  // namespace

void add_map_kind(const std::string& kind, MapReader read) {
  if (!map_readers().emplace(kind, read).second)
    fail<UsageError>("there is a kind of map {} already", quote(kind));
}

void write_map(Safetensors& file, const std::string& prefix, const FeatureMap& map) {
  file.metadata[prefix + "map"] = map.kind();
  map.write(file, prefix);
}

MapPtr read_map(const MapSource& source) {
  const std::string& kind = source.file.metadata.at(source.prefix + "map");
  const auto found = map_readers().find(kind);
  if (found == map_readers().end())
    fail<DataError>("its features are of the kind {}, which this program does not know",
                    quote(kind));
  return found->second(source);
}

}  // namespace randlearn
