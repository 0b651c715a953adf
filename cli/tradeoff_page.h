#pragma once

#include <string>

#include "race.h"

namespace randlearn::cli {

/// `data` is the arguments that name the file and its columns.
std::string fit_command_line(const std::string& data, const Contestant& contestant);

/// The standings on the front of one cost, from the cheapest on.
std::vector<const Standing*> front_of(const RaceResult& result, std::size_t cost);

/// One HTML page that loads nothing and runs no script.
std::string tradeoff_page(const RaceResult& result, const std::string& source,
                          const std::string& data);

}  // namespace randlearn::cli
