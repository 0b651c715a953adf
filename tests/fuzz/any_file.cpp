// gzip, the encodings, and the finding of the format.

#include "fuzz.h"

void randlearn::fuzz::try_bytes(std::string_view bytes) { try_table(bytes, {}); }
