#pragma once

// Settings as texts, and the members of `DataFiles` by name: what the command and Python give, and
// what plans and checkpoints remember.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "randlearn/files.h"

namespace randlearn::files {

using Texts = std::vector<std::string>;

/// From the text of a setting to its value. Each throws a UsageError with that `name`.
double number_of(std::string_view name, const std::string& text, double low, double high);
Index count_of(std::string_view name, const std::string& text, double low, double high);
std::string word_of(std::string_view name, std::string_view text, const Texts& words);

/// As a setting spells it. Empty for none.
std::string character_name(std::optional<char> c);

/// Each member but the paths, with no text where it is not set.
std::vector<std::pair<std::string, Texts>> settings_of(const DataFiles& data);

/// Sets one, or adds to a list. A truth value without a text is true.
void add_setting(DataFiles& data, std::string_view name, const Texts& texts);

/// "--date-order" for "date_order".
std::string flag_of(std::string_view name);

/// Quoted for a POSIX shell, if it needs to be.
std::string shell_word(std::string_view text);

/// Those that are set, as flags for a shell, each after a space.
std::string as_flags(const DataFiles& data);

}  // namespace randlearn::files
