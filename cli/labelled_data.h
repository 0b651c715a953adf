#pragma once

#include <string>
#include <vector>

#include "command.h"
#include "input.h"
#include "randlearn/fit.h"

namespace randlearn::cli {

/// The arguments that name a file to learn from, and give its columns their roles.
class LabelledData {
 public:
  explicit LabelledData(Arguments& arguments);

  /// For a command that can fit reservoirs and Auto: the columns of sequences and of groups.
  void declare_roles(Arguments& arguments);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Of the options, the `task` says how the targets are read, and the `method` whether rows form
  /// sequences or trees.
  [[nodiscard]] Dataset read(const Options& options, FileHabits* habits = nullptr) const;

  /// The same arguments, for a shell.
  [[nodiscard]] std::string as_typed() const;

 private:
  std::string path_;
  std::vector<std::string> targets_;
  std::vector<std::string> ignored_;
  std::vector<std::string> weights_;
  std::string sequence_;
  std::vector<std::string> groups_;
  ReadFlags flags_;
};

}  // namespace randlearn::cli
