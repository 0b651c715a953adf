#pragma once

#include "fit/table_method.h"

namespace randlearn {

/// How a search learns from more rows than it can hold: it is made on a sample, and passes over all
/// rows then correct the coefficients of its members. The method must outlive the result.
std::shared_ptr<const Summing> search_summing(const TableMethod& method);

}  // namespace randlearn
