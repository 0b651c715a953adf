#pragma once

// From the bytes of a file to UTF-8 text.

#include <string>

#include "core/file.h"
#include "randlearn/read.h"

namespace randlearn {

/// Undoes gzip, if that is what the bytes are. `source` names them in errors.
void decompress(Bytes& bytes, const std::string& source, ReadReport& report);

/// The text in UTF-8, without a byte-order mark; `bytes` holds it. An empty `encoding` is found
/// out. Refuses what is not text. The bytes start on `line` of the file.
std::string_view decode(Bytes& bytes, std::string encoding, const std::string& source,
                        ReadReport& report, int threads = 1, Index line = 1);

/// Lines that end in LF, CR or both.
Index count_line_ends(std::string_view text);

/// Takes the first line, and its ending, off the text.
std::string_view take_line(std::string_view& text);

}  // namespace randlearn
