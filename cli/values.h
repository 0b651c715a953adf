#pragma once

// From the text of a flag to its value. Each function throws a UsageError that names the flag.

#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "core/option_table.h"

namespace randlearn::cli {

double number_of(std::string_view flag, const std::string& text, double low, double high);
Index count_of(std::string_view flag, const std::string& text, double low, double high);

/// Positive counts between commas, or "none". They come back rising, each once.
std::vector<Index> counts_of(std::string_view flag, const std::string& text);

std::string word_of(std::string_view flag, std::string_view text,
                    const std::vector<std::string>& words);

/// Declares the flag of each option that any of the methods reads, but for `method` itself.
void declare_options(Arguments& arguments, const Methods& methods, Options& options,
                     const std::vector<std::string>& except = {});

}  // namespace randlearn::cli
