#pragma once

// An option's value as one type. Each function gives nothing if the value is of another.

#include <optional>
#include <string_view>

#include "randlearn/options.h"

namespace randlearn {

inline std::optional<Index> integer_option(const Options& options, std::string_view name) {
  const auto* value = std::get_if<std::int64_t>(&options[name]);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

inline std::optional<double> real_option(const Options& options, std::string_view name) {
  const auto* value = std::get_if<double>(&options[name]);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

inline std::string_view word_option(const Options& options, std::string_view name) {
  const auto* value = std::get_if<std::string>(&options[name]);
  return value != nullptr ? *value : std::string_view();
}

inline bool flag_option(const Options& options, std::string_view name) {
  return word_option(options, name) == "true";
}

inline std::uint64_t seed_option(const Options& options) {
  return std::get<std::int64_t>(options["random_state"]);
}

inline bool has_option(const Options& options, std::string_view name) {
  return !std::holds_alternative<std::monostate>(options[name]);
}

}  // namespace randlearn
