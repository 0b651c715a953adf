#pragma once

// What a command declares. Only arguments.cpp sees the parser, whose header is slow to compile.

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/options.h"

namespace randlearn::cli {

/// One command's arguments. Each call binds a variable, which must outlive the run.
class Arguments {
 public:
  virtual ~Arguments() = default;

  /// A name without a leading dash is positional.
  virtual void required(const std::string& name, std::string& value, const std::string& help) = 0;
  virtual void required(const std::string& name, std::vector<std::string>& values,
                        const std::string& help) = 0;
  /// A positional argument that takes one value or more.
  virtual void several(const std::string& name, std::vector<std::string>& values,
                       const std::string& help) = 0;
  virtual void optional(const std::string& name, std::string& value, const std::string& help) = 0;
  virtual void repeated(const std::string& name, std::vector<std::string>& values,
                        const std::string& help) = 0;
  virtual void flag(const std::string& name, bool& value, const std::string& help) = 0;

  /// The flags that are declared between these two calls stand under one heading.
  virtual void start_group(const std::string& heading) = 0;
  virtual void end_group() = 0;

  /// The flag of one of the library's options.
  virtual void option(std::string_view name, Options& options) = 0;
};

struct Command {
  std::string name;
  std::string help;
  /// Declares the arguments, and returns what to run once they are parsed.
  std::function<std::function<void()>(Arguments&)> declare;
};

/// For a class with a constructor that declares its arguments, and `run`.
template <class Job>
Command command_of(std::string name, std::string help) {
  return {std::move(name), std::move(help), [](Arguments& arguments) {
            return [job = std::make_shared<Job>(arguments)] { job->run(); };
          }};
}

/// Parses the command line and runs the command that it names. Throws UsageError.
void dispatch(const std::vector<Command>& commands, int argc, const char* const* argv);

Command fit_command();
Command plan_command();
Command merge_command();
Command predict_command();
Command evaluate_command();
Command inspect_command();
Command tradeoff_command();
Command forecast_command();
Command project_command();
Command generate_command();
Command info_command();

}  // namespace randlearn::cli
