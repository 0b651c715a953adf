#pragma once

#include <string>
#include <vector>

#include "command.h"
#include "input.h"
#include "randlearn/fit.h"

namespace randlearn::cli {

/// The arguments that name the files to learn from, and give their columns their roles.
class LabelledData {
 public:
  explicit LabelledData(Arguments& arguments, bool several = false);

  /// For a command that can fit Auto, and one that can fit reservoirs.
  void declare_groups(Arguments& arguments);
  void declare_sequence(Arguments& arguments);

  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }
  [[nodiscard]] const std::string& sequence() const { return sequence_; }
  [[nodiscard]] bool separate_files() const { return separate_files_; }

  /// Of the files, for messages.
  [[nodiscard]] std::string name() const { return files_name(paths_); }

  /// Of the options, the `task` says how the targets are read, and the `method` whether rows form
  /// sequences or trees.
  [[nodiscard]] ReadPlan plan(const Options& options) const;

  /// The same with the types of a model's columns.
  [[nodiscard]] ReadPlan plan_for(const ModelInfo& model, const Options& options) const;

  /// `named` is the target that the file's format names, if it does.
  [[nodiscard]] Dataset in_roles(const Table& table, const std::string& named,
                                 const Options& options) const;

  /// All of the first file.
  [[nodiscard]] Dataset read(const Options& options, FileHabits* habits = nullptr) const;

  /// The same arguments for a shell: all, or those but the files, each after a space.
  [[nodiscard]] std::string as_typed() const;
  [[nodiscard]] std::string flags_as_typed() const;

  /// Those flags, for a file and from `source`.
  [[nodiscard]] std::string saved() const;
  void restore(const std::string& saved, const std::string& source);

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> targets_;
  std::vector<std::string> ignored_;
  std::vector<std::string> weights_;
  std::string sequence_;
  bool separate_files_ = false;
  std::vector<std::string> groups_;
  ReadFlags flags_;
};

}  // namespace randlearn::cli
