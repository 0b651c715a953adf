#pragma once

#include <fmt/core.h>

#include <utility>

#include "randlearn/error.h"

namespace randlearn {

/// Throws an `E` with a formatted message.
template <class E, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw E(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace randlearn
