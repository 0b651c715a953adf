#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace randlearn {

/// An HTML page that needs no other file and runs no script. `title` is plain text.
std::string html_page(std::string_view title, std::string_view body);

/// A paragraph for each message. With `flags`, options are spelt as on the command line.
std::string notes(const std::vector<std::string>& messages, bool flags);

std::string percent_text(double share);

}  // namespace randlearn
