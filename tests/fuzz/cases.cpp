#include "fuzz.h"

void randlearn::fuzz::try_bytes(std::string_view bytes) {
  try_table(bytes, {{.format = bytes.starts_with('@') ? "ts" : "ucr"}});
}
