#pragma once

#include <string>
#include <string_view>

namespace randlearn::cli {

/// An HTML page that needs no other file and runs no script. `title` is plain text.
std::string html_page(std::string_view title, std::string_view body);

std::string percent_text(double share);

}  // namespace randlearn::cli
