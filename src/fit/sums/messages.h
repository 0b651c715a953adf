#pragma once

// The steps of a fit on many machines. Each takes and gives bytes, which the caller moves about.

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "fit/sums/survey.h"

namespace randlearn::messages {

/// Of a block among `total` rows. It samples only about `reach` times the block's share of the
/// sample, so the merged one may fall short of its capacity; a larger `reach` then fills it.
std::string survey(const Block& block, const Options& options, Index total, double reach);

/// In the order of their rows.
std::string merge_surveys(std::span<const std::string_view> surveys);
Survey open_survey(std::string_view message);

std::string tally(std::string_view plan, std::string_view pass, const Block& block,
                  const Options& machine);
std::string merge_tallies(std::string_view pass, std::span<const std::string_view> tallies);

/// Gives the merged tally of all rows.
using Ask = std::function<std::string(const std::string& plan, const std::string& pass)>;

/// If the survey's sample has all rows, this is a plain fit to them, on the `device`. Otherwise
/// only what it asks for runs there.
Model fit(std::string_view survey, const Options& options, const Monitor& monitor, const Ask& ask);

}  // namespace randlearn::messages
