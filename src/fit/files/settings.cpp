#include "fit/files/settings.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/fail.h"
#include "core/option_table.h"
#include "core/text.h"

namespace randlearn::files {
namespace {

using Factors = std::map<std::string, double>;

// The order is part of what a checkpoint compares.
template <class Data, class Visit>
void visit_settings(Data& data, const Visit& visit) {
  visit("target", data.target);
  visit("ignore", data.ignore);
  visit("sample_weight", data.sample_weight);
  visit("group", data.group);
  visit("exposure", data.exposure);
  visit("sequence", data.sequence);
  visit("separate_files", data.separate_files);
  visit("missing", data.read.missing);
  visit("categorical", data.read.categorical);
  visit("numeric", data.read.numeric);
  visit("multiply", data.read.multiply);
  visit("all_rows", data.read.all_rows);
  visit("charset", data.read.charset);
  visit("date_order", data.read.date_order);
  visit("decimal", data.read.decimal);
  visit("delimiter", data.read.delimiter);
  visit("format", data.read.format);
  visit("header", data.read.header);
  visit("skip", data.read.skip);
  visit("wide", data.wide);
  visit("sheet", data.read.sheet);
}

Texts texts_of(const Texts& list) { return list; }
Texts texts_of(const std::string& text) { return text.empty() ? Texts() : Texts{text}; }
Texts texts_of(bool set) { return texts_of(std::string(set ? "true" : "")); }
Texts texts_of(std::optional<bool> set) { return set ? Texts{*set ? "yes" : "no"} : Texts(); }
Texts texts_of(std::optional<Index> n) { return n ? Texts{std::to_string(*n)} : Texts(); }

Texts texts_of(std::optional<char> c) {
  if (c == ',' || c == '.') return {c == ',' ? "comma" : "point"};
  return texts_of(character_name(c));
}

Texts texts_of(const Factors& factors) {
  Texts texts;
  for (const auto& [name, factor] : factors) texts.push_back(name + "=" + format_number(factor));
  return texts;
}

char character_of(std::string_view name, const std::string& text) {
  static const std::map<std::string, char> names = {{"tab", '\t'},  {"\\t", '\t'},
                                                    {"space", ' '}, {"comma", ','},
                                                    {"point", '.'}, {"semicolon", ';'}};
  if (text.size() == 1) return text[0];
  if (names.contains(text)) return names.at(text);
  fail<UsageError>("{} must be one character, or tab, space, comma, point or semicolon, not {}",
                   name, quote(text));
}

template <class T>
void take_text(T& value, const std::string& name, const std::string& text) {
  if constexpr (std::is_same_v<T, Texts>) {
    value.push_back(text);
  } else if constexpr (std::is_same_v<T, Factors>) {
    const std::size_t sign = text.rfind('=');
    if (sign == std::string::npos)
      fail<UsageError>("{} takes COLUMN=FACTOR, not {}", name, quote(text));
    value[text.substr(0, sign)] = number_of(name, text.substr(sign + 1), -1e100, 1e100);
  } else if (text.empty()) {
    value = {};
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = text;
  } else if constexpr (std::is_same_v<T, std::optional<char>>) {
    value = character_of(name, text);
  } else if constexpr (std::is_same_v<T, std::optional<Index>>) {
    value = count_of(name, text, 0, 1e15);
  } else {
    value = text == "true" || word_of(name, text, {"yes", "no"}) == "yes";
  }
}

}  // namespace

double number_of(std::string_view name, const std::string& text, double low, double high) {
  const double value = parse_number(text).value_or(NAN);
  if (!(value >= low && value <= high)) {
    fail<UsageError>("{} must be a number from {} to {}, not {}", name, low, high, quote(text));
  }
  return value;
}

Index count_of(std::string_view name, const std::string& text, double low, double high) {
  const double value = number_of(name, text, low, high);
  if (value != std::floor(value)) {
    fail<UsageError>("{} must be a whole number, not {}", name, quote(text));
  }
  return static_cast<Index>(value);
}

std::string word_of(std::string_view name, std::string_view text,
                    const std::vector<std::string>& words) {
  if (!contains(words, text))
    fail<UsageError>("{} must be {}, not {}", name, one_of(words), quote(text));
  return std::string(text);
}

std::string character_name(std::optional<char> c) {
  if (c == '\t' || c == ' ') return c == ' ' ? "space" : "tab";
  return c ? std::string(1, *c) : "";
}

std::vector<std::pair<std::string, Texts>> settings_of(const DataFiles& data) {
  std::vector<std::pair<std::string, Texts>> settings;
  visit_settings(data, [&](const char* name, const auto& value) {
    settings.emplace_back(name, texts_of(value));
  });
  return settings;
}

void add_setting(DataFiles& data, std::string_view name, const Texts& texts) {
  visit_settings(data, [&]<class T>(const char* own, T& value) {
    if (own != name) return;
    if constexpr (std::is_same_v<T, bool>) value = true;
    if (texts.size() > 1 && !std::is_same_v<T, Texts> && !std::is_same_v<T, Factors>)
      fail<UsageError>("`{}` takes one value, not {}", name, quote_all(texts));
    for (const std::string& text : texts) take_text(value, fmt::format("`{}`", name), text);
  });
}

std::string flag_of(std::string_view name) {
  std::string flag = fmt::format("--{}", name);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,:/").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string escaped(text);
  replace_all(escaped, "'", "'\\''");
  return "'" + escaped + "'";
}

std::string as_flags(const DataFiles& data) {
  std::string flags;
  visit_settings(data, [&]<class T>(const char* name, const T& value) {
    for (const std::string& text : texts_of(value)) {
      flags += " " + flag_of(name);
      if (!std::is_same_v<T, bool>) flags += (text.starts_with('-') ? "=" : " ") + shell_word(text);
    }
  });
  return flags;
}

}  // namespace randlearn::files
