#pragma once

// How options are spelt for a user of the command.

#include <string>
#include <string_view>

#include "randlearn/files.h"

namespace randlearn {

/// With each name in backticks turned into its flag.
std::string with_flags(std::string_view message);

/// Those that are set, for a shell.
std::string option_flags(const Options& options);

/// The command that fits such a model to the first of the files.
std::string fit_command_line(const DataFiles& data, const Options& options);

}  // namespace randlearn
