#include <CLI/CLI.hpp>

#include "command.h"
#include "core/fail.h"
#include "core/option_table.h"
#include "core/text.h"
#include "input.h"
#include "output.h"
#include "randlearn/info.h"

namespace randlearn::cli {
namespace {

class Parser final : public Arguments {
 public:
  explicit Parser(CLI::App& app) : app_(app) {}

  void required(const std::string& name, std::string& value, const std::string& help) override {
    app_.add_option(name, value, help)->type_name("")->required();
  }

  void required(const std::string& name, std::vector<std::string>& values,
                const std::string& help) override {
    app_.add_option(name, values, help)->type_name("")->allow_extra_args(false)->required();
  }

  void several(const std::string& name, std::vector<std::string>& values,
               const std::string& help) override {
    app_.add_option(name, values, help)->type_name("")->required();
  }

  void optional(const std::string& name, std::string& value, const std::string& help) override {
    app_.add_option(name, value, help)->type_name("")->capture_default_str();
  }

  void repeated(const std::string& name, std::vector<std::string>& values,
                const std::string& help) override {
    app_.add_option(name, values, help)->type_name("")->allow_extra_args(false);
  }

  void flag(const std::string& name, bool& value, const std::string& help) override {
    app_.add_flag(name, value, help);
  }

  void start_group(const std::string& heading) override { app_.option_defaults()->group(heading); }
  void end_group() override { app_.option_defaults()->group(usual_group_); }

  void option(std::string_view name, Options& options) override {
    const auto& all = describe_options();
    const auto info = std::find_if(all.begin(), all.end(),
                                   [&](const OptionInfo& each) { return each.name == name; });
    const OptionSpec::Also also = option_table()[info - all.begin()].also;
    if (also == OptionSpec::Also::flag) {
      app_.add_flag(info->flag)
          ->description(wrapped(info->help, 66))
          ->each(
              [&options, name = info->name](const std::string& text) { options.set(name, text); });
      return;
    }
    const bool takes_matrix = also == OptionSpec::Also::matrix;
    const auto set = [&options, name = info->name, takes_matrix](const std::string& text) {
      options.set(name,
                  takes_matrix && text.ends_with(".csv") ? OptionValue(read_matrix(text)) : text);
    };
    const std::string help = fmt::format("{} Takes {}{}.", info->help, info->accepts,
                                         takes_matrix ? " as a .csv file" : "");
    app_.add_option(info->flag)
        ->description(wrapped(help, 66))
        ->each(set)
        ->type_name("")
        ->default_str(to_string(info->default_value));
  }

 private:
  CLI::App& app_;
  std::string usual_group_ = app_.option_defaults()->get_group();
};

[[noreturn]] void refuse_extra(const CLI::App& app, const std::string& argument) {
  std::vector<std::string> known;
  if (!argument.starts_with('-') || argument == "-") {
    if (app.get_parent() != nullptr) fail<UsageError>("unexpected argument {}", quote(argument));
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    fail<UsageError>("unknown command {}; {}", quote(argument), suggest(argument, known));
  }
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_lnames().empty()) known.push_back("--" + option->get_lnames().front());
  }
  const std::string name = argument.substr(0, argument.find('='));
  fail<UsageError>("unknown option {}; {}", quote(name), suggest(name, known));
}

// A misspelt flag is the likelier cause of any other complaint, so it is named first.
void refuse_extras(const CLI::App& app) {
  if (!app.remaining().empty()) refuse_extra(app, app.remaining().front());
  for (const CLI::App* command : app.get_subcommands()) {
    if (!command->remaining().empty()) refuse_extra(*command, command->remaining().front());
  }
}

}  // namespace

void dispatch(const std::vector<Command>& commands, int argc, const char* const* argv) {
  CLI::App app("Learning with random projections.", "randlearn");
  app.set_version_flag("--version", [] { return "randlearn " + version(); });
  app.require_subcommand(1);
  app.get_formatter()->column_width(32);
  std::vector<std::function<void()>> runs;
  for (const Command& command : commands) {
    Parser parser(*app.add_subcommand(command.name, command.help));
    runs.push_back(command.declare(parser));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    refuse_extras(app);
    const auto chosen = app.get_subcommands();
    fail<UsageError>("{}; see randlearn {}--help", error.what(),
                     chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (app.got_subcommand(commands[i].name)) runs[i]();
  }
}

}  // namespace randlearn::cli
