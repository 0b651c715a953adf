#pragma once

// Bounds on input, set above real use. docs/data.md states them.

#include <cstddef>

namespace randlearn {

inline constexpr std::size_t kMostColumns = 200'000;
inline constexpr std::size_t kLongestCell = 16'000'000;
inline constexpr std::size_t kMostTexts = 20'000'000;  ///< Different ones, in a column.
inline constexpr std::size_t kMostClasses = 2000;
inline constexpr std::size_t kLongestModelHeader = 100'000'000;

/// Compressed data may grow by this factor, or to `kFreeInflation` bytes if that is more.
inline constexpr std::size_t kMostInflation = 200;
inline constexpr std::size_t kFreeInflation = 50'000'000;

}  // namespace randlearn
