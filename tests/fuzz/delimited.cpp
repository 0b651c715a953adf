#include "fuzz.h"

void randlearn::fuzz::try_bytes(std::string_view bytes) {
  ReadPlan plan{{.missing = {"-9"}, .format = "csv"}};
  plan.keep_empty_rows = bytes.size() % 2 == 0;
  plan.tolerant = bytes.size() % 3 == 0;
  if (bytes.size() % 5 == 0) plan.header = bytes.size() % 4 < 2;
  if (bytes.size() % 7 == 0) plan.decimal = ',';
  try_table(bytes, plan);
}
