#pragma once

// What a command declares. Only arguments.cpp sees the parser, whose header is slow to compile.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/option_table.h"
#include "fit/files/settings.h"
#include "randlearn/files.h"

namespace CLI {
class App;
}

namespace randlearn::cli {

/// One command's arguments. Each call binds a variable, which `parse` then sets. A name without a
/// leading dash is positional.
class Arguments {
 public:
  using Take = std::function<void(const std::string& text)>;

  /// `topic` is the word after --help, if there is one.
  Arguments(CLI::App& command, std::function<void()> parse, std::string topic)
      : parse(std::move(parse)), app_(command), topic_(std::move(topic)) {}

  void required(const std::string& name, std::string& value, const std::string& help);
  void several(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void optional(const std::string& name, std::string& value, const std::string& help);
  void repeated(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);

  /// `take` gets the flag's value, if it is given. The help shows the `usual` one.
  void parsed(const std::string& name, const Take& take, const std::string& help,
              const std::string& usual = {});

  /// `value` is a double or an `Index`, or an optional one.
  template <class T>
  void number(const std::string& name, T& value, NumberRange range, const std::string& help) {
    const auto take = [name, range, &value](const std::string& text) {
      value = range.whole ? files::count_of(name, text, range.low, range.high)
                          : files::number_of(name, text, range.low, range.high);
    };
    const std::optional<double> usual = value;
    parsed(name, take, help, usual ? to_string(*usual) : "");
  }

  /// The flag of one of the library's options.
  void option(std::string_view name, Options& options);

  /// That of each option that any of the methods reads, but for `method` itself.
  void options(const Methods& methods, Options& options, const Methods& except = {});

  /// `--method`, which takes one of these.
  void method(const Methods& methods, Options& options, const std::string& help);

  /// The flags of some members of `data`.
  void settings(DataFiles& data, const std::vector<std::string>& names);

  /// These two start a heading, so they come last. With `typed` there are also the flags that set
  /// the types of columns, which a model otherwise knows.
  void reading(DataFiles& data, bool typed);
  void checkpoints(FileJob& job);

  /// Declares `--json`, and returns where its value will be.
  const bool& json();

  /// The method that the help is asked for, or null.
  [[nodiscard]] const MethodKind* method_in_help() const;

  /// Leaves flags out of the help.
  void hide(const std::vector<std::string>& flags);

  /// Without a topic, the help then has only the `usual` flags and the `ending`. Comes last.
  void brief_help(const std::vector<std::string>& usual, const std::string& ending,
                  const Methods& topics);

  const std::function<void()> parse;

 private:
  CLI::App& app_;
  std::string topic_;
  bool json_ = false;
};

struct Command {
  std::string name;
  /// Declares the arguments, parses them and does the work.
  void (*run)(Arguments&);
  std::string help;
};

/// Runs the command that the command line names. Throws UsageError.
void dispatch(const std::vector<Command>& commands, int argc, const char* const* argv);

void fit_command(Arguments& arguments);
void plan_command(Arguments& arguments);
void merge_command(Arguments& arguments);
void predict_command(Arguments& arguments);
void evaluate_command(Arguments& arguments);
void inspect_command(Arguments& arguments);
void tradeoff_command(Arguments& arguments);
void forecast_command(Arguments& arguments);
void project_command(Arguments& arguments);
void generate_command(Arguments& arguments);
void info_command(Arguments& arguments);

}  // namespace randlearn::cli
