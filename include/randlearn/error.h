#pragma once

#include <stdexcept>
#include <string>

namespace randlearn {

/// Base of the library's errors. A message gives the place, the cause and the way out, and puts
/// option names in backticks.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A table or a model file holds something that cannot be used.
class DataError : public Error {
 public:
  using Error::Error;
};

/// An option or argument is unknown, out of range, or at odds with another.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The system refused to read or write a file.
class FileError : public Error {
 public:
  FileError(const std::string& message, int code) : Error(message), code_(code) {}

  /// The value of `errno`.
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

}  // namespace randlearn
