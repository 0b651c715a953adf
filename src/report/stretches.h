#pragma once

#include <string>

#include "randlearn/model.h"

namespace randlearn {

/// A part of a page: a few of all the cases, each with the stretch that did most for its
/// prediction.
std::string stretch_figures(const Model& model, const Table& all, const Options& options);

}  // namespace randlearn
