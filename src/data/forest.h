#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "core/file.h"
#include "randlearn/fit.h"

namespace randlearn {

/// A fault in the text of a tree, at a byte of it.
struct TreeFault {
  std::size_t position;
  std::string cause;
};

/// Collects the nodes that a parser finds, each after its parent.
class Forest {
 public:
  /// Starts a child of the node that is open, or else a tree.
  void open();
  void close();
  [[nodiscard]] bool is_open() const { return open_ >= 0; }
  [[nodiscard]] Index trees() const { return std::ssize(starts_); }

  /// For the open node. Each returns the cause if the label is unlike the earlier ones.
  std::string set_label(std::string_view text);
  std::string set_label(const std::vector<double>& numbers);

  /// For the last tree.
  void set_target(std::string text) { targets_[trees() - 1] = std::move(text); }
  [[nodiscard]] const std::vector<std::optional<std::string>>& targets() const { return targets_; }

  [[nodiscard]] Table table(const std::string& source) &&;

 private:
  std::vector<Index> starts_;
  std::vector<Index> parents_;
  Index open_ = -1;
  std::vector<std::int32_t> codes_;
  std::vector<std::string> levels_;
  std::unordered_map<std::string, std::int32_t> code_of_;
  std::vector<std::vector<double>> numbers_;  // by column
  std::vector<std::optional<std::string>> targets_;
};

/// As the public function, with `place(i)` to name the text of tree i in messages.
Table parse_trees(const std::vector<std::string>& texts,
                  const std::function<std::string(Index)>& place);

/// One tree such as `a(b c(d))` or `(a b (c d))`. Throws a TreeFault.
void parse_brackets(std::string_view text, Forest& forest);

/// One tree in JSON, or if `many` are allowed also an array of trees. Throws a TreeFault.
void parse_json(std::string_view text, Forest& forest, bool many);

/// `read_trees`, for the bytes of the file that `source` names.
Dataset parse_tree_file(Bytes bytes, const std::string& source);

}  // namespace randlearn
