#include "fuzz.h"

void randlearn::fuzz::try_bytes(std::string_view bytes) { try_table(bytes, {{.format = "arff"}}); }
