#include "report/command_line.h"

#include <fmt/core.h>

#include "core/text.h"
#include "fit/files/settings.h"

namespace randlearn {

std::string with_flags(std::string_view message) {
  std::string text(message);
  const auto spell = [&](const std::string& name, const std::string& flag) {
    replace_all(text, "`" + name + "`", flag);
  };
  for (const OptionInfo& option : describe_options()) spell(option.name, option.flag);
  for (const auto& [name, unset] : files::settings_of({})) spell(name, files::flag_of(name));
  for (const char* name : {"output", "checkpoint", "checkpoint_seconds", "resume", "grow",
                           "allow_missing", "methods", "neurons", "sketch_sizes", "train_rows",
                           "time_limit", "background", "future", "known_ahead"})
    spell(name, files::flag_of(name));
  return text;
}

std::string option_flags(const Options& options) {
  std::string text;
  for (const OptionInfo& option : describe_options()) {
    if (!options.is_set(option.name)) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : " ", option.flag,
                        files::shell_word(to_string(options[option.name])));
  }
  return text;
}

std::string fit_command_line(const DataFiles& data, const Options& options) {
  const std::string& path = data.paths.at(0);
  return fmt::format(
      "randlearn fit {}{} {} -o model.safetensors",
      files::shell_word(path.size() > 1 && path.starts_with('-') ? "./" + path : path),
      files::as_flags(data), option_flags(options));
}

}  // namespace randlearn
