#include "randlearn/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/fail.h"
#include "core/option_table.h"
#include "core/text.h"

namespace randlearn {
namespace {

using Also = OptionSpec::Also;

const OptionSpec& find_spec(std::string_view name) {
  for (const OptionSpec& spec : option_table()) {
    if (spec.name == name) return spec;
  }
  std::vector<std::string> names;
  for (const OptionSpec& spec : option_table()) names.emplace_back(spec.name);
  fail<UsageError>("unknown option {}; {}", quote(name), suggest(name, names));
}

std::string describe_values(const OptionSpec& spec) {
  std::vector<std::string> choices = spec.words;
  if (spec.range) {
    const auto [low, high, whole] = *spec.range;
    choices.push_back(fmt::format("a {}number from {}{}", whole ? "whole " : "", low,
                                  std::isinf(high) ? " up" : fmt::format(" to {}", high)));
  }
  if (spec.also == Also::text) choices.emplace_back("a text");
  if (spec.also == Also::matrix) choices.emplace_back("an array");
  if (spec.also == Also::class_weights) choices.emplace_back("weights such as spam=3,ham=1");
  if (spec.also == Also::directions) choices.emplace_back("directions such as age=+1,debt=-1");
  if (spec.also == Also::numbers) choices.emplace_back("several such between commas");
  if (spec.also == Also::mixture) {
    choices.emplace_back(spec.name == "activation" ? "a mixture such as tanh:3+rbf"
                                                   : "several joined by +");
  }
  return one_of(choices);
}

// Turns an argument into the form in which it is stored, or into nothing if it is not accepted.
class Checker {
 public:
  using Result = std::optional<OptionValue>;

  explicit Checker(const OptionSpec& spec) : spec_(spec) {}

  Result operator()(std::monostate none) const {
    return keep_if(contains(spec_.words, "none"), none);
  }

  Result operator()(std::int64_t value) const {
    if (!spec_.range || !spec_.range->whole) return (*this)(static_cast<double>(value));
    return keep_if(in_range(static_cast<double>(value)), value);
  }

  Result operator()(double value) const {
    if (!spec_.range || !std::isfinite(value)) return std::nullopt;
    if (!spec_.range->whole) return keep_if(in_range(value), value);
    if (value != std::floor(value) || std::abs(value) > 0x1p53) return std::nullopt;
    return (*this)(static_cast<std::int64_t>(value));
  }

  Result operator()(const std::string& text) const {
    if (text == "none") return (*this)(std::monostate());
    if (contains(spec_.words, text) || spec_.also == Also::mixture || spec_.also == Also::text)
      return text;
    if (spec_.also == Also::class_weights || spec_.also == Also::directions)
      return parse_pairs(text);
    if (spec_.also == Also::numbers && contains(text, ',')) {
      const auto is_valid = [&](std::string_view part) {
        return in_range(parse_number(part).value_or(NAN));
      };
      return keep_if(std::ranges::all_of(split(text, ","), is_valid), text);
    }
    std::int64_t whole = 0;
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, whole);
    if (error == std::errc() && end == last) return (*this)(whole);
    const auto number = parse_number(text);
    return number ? (*this)(*number) : std::nullopt;
  }

  Result operator()(const Matrix& matrix) const {
    return keep_if(spec_.also == Also::matrix, matrix);
  }

  Result operator()(const ClassWeights& weights) const {
    const bool valid = std::all_of(weights.begin(), weights.end(), [&](const auto& entry) {
      const double value = entry.second;
      return spec_.also == Also::directions ? value == 0 || std::abs(value) == 1
                                            : std::isfinite(value) && value >= 0;
    });
    return keep_if(valid && (spec_.also == Also::class_weights || spec_.also == Also::directions),
                   weights);
  }

 private:
  static Result keep_if(bool accepted, OptionValue value) {
    return accepted ? Result(std::move(value)) : std::nullopt;
  }

  [[nodiscard]] bool in_range(double value) const {
    return value >= spec_.range->low && value <= spec_.range->high;
  }

  [[nodiscard]] Result parse_pairs(std::string_view text) const {
    ClassWeights weights;
    for (const std::string_view pair : split(text, ",")) {
      const std::size_t equals = pair.rfind('=');
      if (equals == std::string_view::npos) return std::nullopt;
      const auto weight = parse_number(trim(pair.substr(equals + 1)));
      if (!weight) return std::nullopt;
      const std::string name(trim(pair.substr(0, equals)));
      if (spec_.also == Also::directions && weights.contains(name)) return std::nullopt;
      weights[name] = *weight;
    }
    return (*this)(weights);
  }

  const OptionSpec& spec_;
};

struct Printer {
  std::string operator()(std::monostate /*none*/) const { return "none"; }
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const { return format_number(value); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const Matrix& matrix) const {
    return fmt::format("{} x {} array", matrix.rows(), matrix.cols());
  }
  std::string operator()(const ClassWeights& weights) const {
    std::string text;
    for (const auto& [label, weight] : weights) {
      text += fmt::format("{}{}={}", text.empty() ? "" : ",", label, weight);
    }
    return text;
  }
};

std::string describe_meaning(const KnownOption& spec) {
  std::map<std::string, Methods> by_default;
  for (const MethodKind& kind : method_kinds()) {
    if (spec.applies_to(kind.name) && kind.default_of(spec) != spec.default_value)
      by_default[to_string(kind.default_of(spec))].push_back(kind.name);
  }
  std::string text(spec.help);
  for (const auto& [value, methods] : by_default) {
    text += fmt::format(" For {}, the default is {}.", one_of(methods), value);
  }
  return text;
}

}  // namespace

const std::vector<OptionInfo>& describe_options() {
  static const std::vector<OptionInfo> options = [] {
    std::vector<OptionInfo> described;
    for (const KnownOption& spec : option_table()) {
      described.push_back({std::string(spec.name), std::string(spec.flag), spec.default_value,
                           describe_values(spec), describe_meaning(spec)});
    }
    return described;
  }();
  return options;
}

std::string to_string(const OptionValue& value) { return std::visit(Printer(), value); }

Options::Options(std::initializer_list<std::pair<std::string_view, OptionValue>> values) {
  for (const auto& [name, value] : values) set(name, value);
}

Options& Options::set(std::string_view name, const OptionValue& value) {
  const OptionSpec& spec = find_spec(name);
  std::optional<OptionValue> checked = std::visit(Checker(spec), value);
  if (!checked) {
    fail<UsageError>("`{}` must be {}, not {}", name, describe_values(spec),
                     quote(to_string(value)));
  }
  if (name == "n_jobs" && *checked == OptionValue(0)) {
    fail<UsageError>("`n_jobs` cannot be 0; give a number of threads, or -1 for every core");
  }
  values_[std::string(name)] = std::move(*checked);
  return *this;
}

const OptionValue& Options::operator[](std::string_view name) const {
  const auto found = values_.find(name);
  if (found != values_.end()) return found->second;
  return method_kind(*this).default_of(find_spec(name));
}

}  // namespace randlearn
