#include "fit/sums/survey.h"

#include <algorithm>
#include <limits>

#include "core/fail.h"
#include "data/join.h"
#include "data/sparse.h"
#include "data/split.h"
#include "data/targets.h"
#include "data/values.h"
#include "model/sequences/recurrence.h"
#include "model/sequences/step_order.h"

namespace randlearn {
namespace {

using Mark = RowSample::Mark;

constexpr double kLastKey = 1e300;

// SplitMix64, which is far cheaper than a stream for each row. Strictly between 0 and 1.
double uniform_at(std::uint64_t seed, Index position) {
  std::uint64_t bits = (position + 1) * 0x9E3779B97F4A7C15ULL + seed * 0xD1B54A32D192ED03ULL;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
  return (static_cast<double>((bits ^ (bits >> 31)) >> 12) + 0.5) * 0x1p-52;
}

Mark below(double cut, Mark mark) { return mark.key < cut ? mark : Mark(); }

int kind_of(const Column& column) {
  if (column.is_categorical()) return column.levels().empty() ? 0 : 2;
  return distinct_values(column, {column.rows()}, 1).empty() ? 0 : 1;
}

void merge_kinds(std::vector<int>& kinds, const std::vector<int>& more) {
  kinds.resize(std::max(kinds.size(), more.size()));
  for (std::size_t col = 0; col < more.size(); ++col) kinds[col] |= more[col];
}

void merge_ranges(std::vector<Range>& ranges, const std::vector<Range>& more) {
  ranges.resize(std::max(ranges.size(), more.size()));
  for (std::size_t col = 0; col < more.size(); ++col) ranges[col].include(more[col]);
}

// From a row for each sequence to one for each step.
Table at_each_step(const Table& table, const Groups& groups, std::string_view what) {
  if (table.cols() == 0 || table.rows() == groups.starts.back()) return table;
  if (table.rows() != groups.count()) {
    fail<UsageError>("the inputs have {} rows in {} sequences, but the {} have {} rows",
                     groups.starts.back(), groups.count(), what, table.rows());
  }
  std::vector<Index> rows;
  for (Index i = 0; i < groups.count(); ++i) rows.resize(groups.starts[i + 1], i);
  return take_rows(table, rows);
}

}  // namespace

RowSet usable_rows(const Dataset& data, std::string* first_untargeted) {
  RowSet rows = weighted_rows(data.weights, data.inputs.rows(), true);
  std::string first = drop_untargeted_quietly(data.targets, rows);
  if (first_untargeted != nullptr) *first_untargeted = std::move(first);
  if (rows.count > 0 || data.targets.rows() != data.inputs.rows())
    check_targets(data.inputs, data.targets, rows);
  return rows;
}

void Survey::add(const Block& block, const Method& method, Index capacity, double cut) {
  if (block.rows() == 0) return;
  if (rows == 0 || capacity == 0) sample = RowSample(capacity);
  if (method.takes != Takes::rows) {
    add_steps(block, method, cut);
  } else {
    add_rows(block, method, cut);
  }
  rows += block.rows();
  std::vector<int> found;
  for (const Column& column : block.data.inputs.columns()) found.push_back(kind_of(column));
  merge_kinds(kinds, found);
}

// With forgetting, a row is picked in proportion to what will be left of it. Rows that cannot be
// used come last, so that a small table is in the sample whole.
void Survey::add_rows(const Block& block, const Method& method, double cut) {
  const Dataset& data = block.data;
  method.refuse_sequences(data.inputs);
  std::string first;
  const RowSet kept = usable_rows(data, &first);
  check_outcomes(*method.loss.or_squared(), data, kept);
  if (!first.empty())
    untargeted += weighted_rows(data.weights, block.rows(), true).count - kept.count;
  if (first_untargeted.empty()) first_untargeted = first;
  merge_ranges(ranges, column_ranges(data.inputs, kept));
  merge_ranges(target_ranges, column_ranges(data.targets, kept));
  usable += kept.count;
  weight += kept.total_weight();
  count_classes(data.targets, kept, method.targets.task);

  const double decay = std::log(method.forgetting);

  Index next = 0;
  sample.offer(data, [&](Index row) {
    const Index position = block.first + row;
    if (next == kept.count || kept[next] != row) return below(cut, {kLastKey, position});
    ++next;
    const double key = uniform_at(method.seed, position);
    return below(
        cut, {decay == 0 ? key : std::log(-std::log(key)) + decay * static_cast<double>(position),
              position});
  });
}

// Whole sequences are picked, but none gets more than a quarter of the sample while others wait.
void Survey::add_steps(const Block& block, const Method& method, double cut) {
  const Table steps = with_steps(block.data.inputs, false, block.rows());
  const Groups& groups = *steps.groups();
  Dataset data{block.data.inputs, at_each_step(block.data.targets, groups, "targets"),
               at_each_step(block.data.weights, groups, "weights")};
  RowSet kept = weighted_rows(data.weights, block.rows(), true);
  if (kept.count > 0)
    check_targets(block.data.targets, block.data.targets,
                  block.data.targets.rows() == block.rows() ? kept : RowSet{groups.count()});
  for (Index col = 0; col < steps.cols(); ++col) {
    if (!steps[col].is_categorical()) refuse_gaps(steps, col);
  }
  const bool continues = block.continues && sequences > 0;
  const std::optional<RowTimes> times = step_times(steps);
  data = RowOrder(steps, times).sorted(data);
  kept = weighted_rows(data.weights, block.rows(), true);
  if (!continues) latest.reset();
  follow_times(latest, steps, times);
  merge_ranges(ranges, column_ranges(steps, {block.rows()}));
  merge_ranges(target_ranges, column_ranges(data.targets, kept));
  usable += kept.count;
  weight += kept.total_weight();
  count_classes(data.targets, kept, method.targets.task, groups.starts);

  const auto origin_of = [&](Index group) {
    return group == 0 && continues ? origin : block.first + groups.starts[group];
  };

  Index group = 0;
  sample.offer(data, [&](Index row) {
    while (row >= groups.starts[group + 1]) ++group;
    const Index position = block.first + row;
    const double late = 4 * (position - origin_of(group)) >= sample.capacity() ? 1 : 0;
    return below(cut,
                 {uniform_at(method.seed, origin_of(group)) + late, position, origin_of(group)});
  });
  origin = origin_of(groups.count() - 1);
  sequences += groups.count() - (continues ? 1 : 0);
  if (sequence_column.empty()) sequence_column = groups.column;
}

void Survey::count_classes(const Table& targets, const RowSet& rows, std::optional<Task> task,
                           const std::vector<Index>& starts) {
  if (task == Task::classification && targets.cols() != 1)
    fail<UsageError>("classification takes one target column, not {}", targets.cols());
  if (task == Task::regression) require_numeric_targets(targets);
  has_classes = has_classes && task != Task::regression && targets.cols() == 1;
  if (!has_classes) return;
  named_classes = named_classes || task == Task::classification || kind_of(targets[0]) == 2;
  has_classes = named_classes || targets[0].is_categorical() ||
                distinct_values(targets[0], rows, 3).size() <= 2;
  if (!has_classes) return;
  const Column labels = targets[0].to_categories();
  check_class_count(targets, labels.levels().size());
  std::vector<ClassTotal> totals(labels.levels().size());
  for (Index i = 0; i < rows.count; ++i) {
    ClassTotal& total = totals[labels.code(rows[i])];
    total[0] += rows.weight(i);
    if (std::binary_search(starts.begin(), starts.end(), rows[i])) total[1] += rows.weight(i);
  }
  add_classes(labels.read_as(targets[0].is_categorical() ? labels.reading() : Reading::as_is),
              totals);
  check_class_count(targets, class_totals.size());
}

// `totals` has an entry for each level of `labels`.
void Survey::add_classes(const Column& labels, const std::vector<ClassTotal>& totals) {
  const auto each_once = [](const Column& column) {
    std::vector<std::int32_t> codes(column.levels().size());
    std::iota(codes.begin(), codes.end(), 0);
    return Column::categories(column.name(), std::move(codes), column.levels(), column.label_type())
        .read_as(column.reading());
  };
  std::vector<Column> pieces = classes.columns();
  pieces.push_back(each_once(labels));
  const Column joined = join_columns(pieces);
  class_totals.insert(class_totals.end(), totals.begin(), totals.end());
  std::vector<ClassTotal> sums(joined.levels().size());
  for (Index row = 0; row < joined.rows(); ++row)
    add_multiple(1.0, class_totals[row].data(), sums[joined.code(row)].data(), 2);
  class_totals = std::move(sums);
  classes = Table({each_once(joined)});
  has_classes = named_classes || class_totals.size() <= 2;
}

void Survey::merge(const Survey& later) {
  sample.merge(later.sample);
  merge_ranges(ranges, later.ranges);
  merge_ranges(target_ranges, later.target_ranges);
  rows += later.rows;
  usable += later.usable;
  weight += later.weight;
  untargeted += later.untargeted;
  if (first_untargeted.empty()) first_untargeted = later.first_untargeted;
  sequences += later.sequences;
  if (later.sequences > 0) std::tie(origin, latest) = std::pair(later.origin, later.latest);
  if (sequence_column.empty()) sequence_column = later.sequence_column;
  named_classes = named_classes || later.named_classes;
  has_classes = has_classes && later.has_classes;
  if (has_classes && later.classes.cols() > 0) add_classes(later.classes[0], later.class_totals);
  merge_kinds(kinds, later.kinds);
}

Dataset Survey::sampled_rows() {
  if (sample.size() == 0) fail<DataError>("there are no rows");
  sample.settle();
  Dataset data = sample.rows();
  if (!complete()) {
    std::vector<Index> positions;
    for (const Mark& mark : sample.marks()) positions.push_back(mark.position);
    for (Table* table : {&data.inputs, &data.targets, &data.weights, &data.exposure}) {
      if (table->cols() > 0 && table->source().empty())
        *table = Table(table->columns(), {}, positions);
    }
  }
  if (sequences == 0) return data;
  Groups groups{.starts = {}, .column = sequence_column};
  const std::vector<Mark>& marks = sample.marks();
  for (Index row = 0; row < std::ssize(marks); ++row) {
    if (row == 0 || marks[row].origin != marks[row - 1].origin) groups.starts.push_back(row);
  }
  groups.starts.push_back(std::ssize(marks));
  data.inputs = data.inputs.with_groups(std::move(groups));
  return data;
}

std::vector<double> Survey::true_floors(std::vector<double> floors) const {
  for (std::size_t k = 0; k < floors.size() && !target_ranges.empty(); ++k) {
    if (target_ranges[k % target_ranges.size()].low < floors[k])
      floors[k] = std::numeric_limits<double>::lowest();
  }
  return floors;
}

std::vector<std::string> Survey::warnings() const {
  std::vector<std::string> warnings;
  if (untargeted > 0 && !complete())
    warnings.push_back(untargeted_note(first_untargeted, untargeted, usable + untargeted));
  const Table inputs = sample.rows().inputs;
  for (Index col = 0; col < std::min(inputs.cols(), std::ssize(kinds)); ++col) {
    if (kinds[col] != 3) continue;
    warnings.push_back(inputs.place(-1, col) +
                       ": some rows came as numbers and others as words, so all are categories");
  }
  return warnings;
}

}  // namespace randlearn
