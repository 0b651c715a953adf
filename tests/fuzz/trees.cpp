#include "data/forest.h"
#include "fuzz.h"

void randlearn::fuzz::try_bytes(std::string_view bytes) { parse_tree_file(Bytes(bytes), "data"); }
