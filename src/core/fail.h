#pragma once

#include <fmt/core.h>

#include <utility>

#include "randlearn/error.h"

namespace randlearn {

/// A device is absent, out of memory or at fault.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A factorisation did not converge on this matrix.
class SolverError : public Error {
 public:
  using Error::Error;
};

/// Throws an `E` with a formatted message.
template <class E, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw E(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace randlearn
