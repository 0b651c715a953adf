#include "core/option_reader.h"

#include <utility>

#include "core/option_table.h"

namespace randlearn {

OptionSpec choice_of(std::string_view name, std::string_view flag, std::vector<std::string> words,
                     std::string_view help) {
  OptionValue first = words.front() == "none" ? OptionValue() : words.front();
  return {.name = name,
          .flag = flag,
          .default_value = std::move(first),
          .words = std::move(words),
          .help = help};
}

OptionSpec number_or(const char* word, std::string_view name, std::string_view flag,
                     NumberRange range, std::string_view help) {
  OptionSpec spec = choice_of(name, flag, {word}, help);
  spec.range = range;
  return spec;
}

OptionSpec number(OptionValue usual, std::string_view name, std::string_view flag,
                  NumberRange range, std::string_view help) {
  return {
      .name = name, .flag = flag, .default_value = std::move(usual), .range = range, .help = help};
}

OptionSpec array_option(std::string_view name, std::string_view flag, std::string_view help) {
  OptionSpec spec = choice_of(name, flag, {"none"}, help);
  spec.also = OptionSpec::Also::matrix;
  return spec;
}

Setting OptionReader::operator()(OptionSpec spec) {
  const bool taken = std::count(kind_.without.begin(), kind_.without.end(), spec.name) == 0;
  Setting setting{taken && given_.is_set(spec.name) ? given_[spec.name] : kind_.default_of(spec),
                  0};
  const std::string word = setting.is_none() ? "none" : setting.text();
  setting.position = std::find(spec.words.begin(), spec.words.end(), word) - spec.words.begin();
  if (taken) declared_.push_back(std::move(spec));
  return setting;
}

}  // namespace randlearn
