#include <unordered_set>

#include "core/fail.h"
#include "core/text.h"
#include "randlearn/table.h"

namespace randlearn {

Table Table::with_groups(Groups groups) const {
  const std::vector<Index>& starts = groups.starts;
  if (starts.size() < 2 || starts[0] != 0) fail<DataError>("{}: there are no rows", place());
  for (Index group = 0; group < groups.count(); ++group) {
    if (starts[group + 1] <= starts[group]) fail<DataError>("sequence {} has no steps", group);
  }
  if (cols() > 0 && starts.back() != rows())
    fail<UsageError>("{}: it has {} rows, but the sequences have {} steps", place(), rows(),
                     starts.back());
  if (!groups.ids.empty() && std::ssize(groups.ids) != groups.count())
    fail<UsageError>("there are {} names for {} sequences", groups.ids.size(), groups.count());
  if (!groups.parents.empty() && std::ssize(groups.parents) != starts.back())
    fail<UsageError>("there are {} parents for {} nodes", groups.parents.size(), starts.back());
  for (Index node = 0, tree = -1; node < std::ssize(groups.parents); ++node) {
    const bool root = node == starts[tree + 1];
    tree += root ? 1 : 0;
    const Index parent = groups.parents[node];
    if (root ? parent != -1 : parent < starts[tree] || parent >= node) {
      fail<DataError>(
          "node {}: its parent is {}, but must be an earlier node of its tree, or -1 for the first",
          node, parent);
    }
  }
  Table grouped = *this;
  grouped.groups_ = std::make_shared<const Groups>(std::move(groups));
  return grouped;
}

Table Table::in_sequences(const std::vector<Index>& lengths) const {
  Groups groups{.starts = {0}};
  for (const Index length : lengths) groups.starts.push_back(groups.starts.back() + length);
  return with_groups(std::move(groups));
}

Table Table::in_sequences_by(const std::string& name) const {
  const Index col = require(name);
  const Column ids = columns_[col].to_categories();
  Groups groups{.column = name};
  std::unordered_set<std::int32_t> seen;
  for (Index row = 0; row < rows(); ++row) {
    if (ids.is_missing(row))
      fail<DataError>("{}: the name of the sequence is missing", place(row, col));
    if (row > 0 && ids.code(row) == ids.code(row - 1)) continue;
    groups.starts.push_back(row);
    groups.ids.push_back(ids.levels()[ids.code(row)]);
    if (seen.insert(ids.code(row)).second) continue;
    fail<DataError>(
        "{}: the sequence {} has already ended; sort the rows by sequence, and then by time",
        place(row, col), quote(groups.ids.back()));
  }
  groups.starts.push_back(rows());
  return with_groups(std::move(groups)).drop({name});
}

}  // namespace randlearn
