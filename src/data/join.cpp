#include "data/join.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/fail.h"
#include "core/text.h"
#include "data/cases.h"
#include "data/encoder.h"
#include "data/sparse.h"
#include "data/typing.h"
#include "data/values.h"

namespace randlearn {
namespace {

// Adds the levels that are new, and returns where each of the piece's went.
std::vector<std::int32_t> add_levels(const Column& piece, std::vector<std::string>& levels) {
  std::vector<std::int32_t> places(piece.levels().size(), -1);
  if (piece.reading() != Reading::as_is) {
    places = match_levels(piece, levels);
  } else {
    std::unordered_map<std::string_view, std::int32_t> known;
    for (std::int32_t i = 0; i < std::ssize(levels); ++i) known[levels[i]] = i;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (const auto found = known.find(piece.levels()[i]); found != known.end())
        places[i] = found->second;
    }
  }
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] >= 0) continue;
    places[i] = static_cast<std::int32_t>(levels.size());
    levels.push_back(piece.levels()[i]);
  }
  return places;
}

Column join_categories(std::span<const Column> pieces) {
  std::vector<std::string> levels;
  std::vector<std::int32_t> codes;
  LabelType type = LabelType::text;
  bool mixed = false;
  for (const Column& given : pieces) {
    const Column piece = given.to_categories().read_as(given.reading());
    const std::size_t before = levels.size();
    const std::vector<std::int32_t> places = add_levels(piece, levels);
    if (before == 0) type = piece.label_type();
    if (!places.empty() && piece.label_type() != type) type = LabelType::text;
    mixed = mixed || (before > 0 && levels.size() > before);
    for (Index row = 0; row < piece.rows(); ++row)
      codes.push_back(piece.is_missing(row) ? -1 : places[piece.code(row)]);
  }
  if (mixed) sort_levels(levels, codes, type);  // as a reader of all rows at once has them
  return Column::categories(pieces[0].name(), std::move(codes), std::move(levels), type);
}

Column join_series(std::span<const Column> pieces) {
  SeriesCells cells;
  std::size_t size = 0;
  for (const Column& piece : pieces) {
    for (Index row = 0; row < piece.rows(); ++row) size += piece.steps(row).size();
  }
  cells.values.reserve(size);
  for (const Column& piece : pieces) {
    for (Index row = 0; row < piece.rows(); ++row) cells.add(piece.steps(row));
  }
  return std::move(cells).finish(pieces[0].name());
}

std::optional<std::vector<Column>> join_sparse(std::span<const Table> pieces) {
  SparseStore store{pieces[0].cols()};
  for (const Table& piece : pieces) {
    const std::optional<SparseLayout> layout = SparseLayout::of(piece.columns());
    if (!layout) return std::nullopt;
    for (Index row = 0; row < piece.rows(); ++row) layout->copy_row(row, store);
  }
  return std::move(store).into_columns(pieces[0].names());
}

std::vector<Column> join_dense(std::span<const Table> pieces) {
  return vector_of(pieces[0].cols(), [&](Index col) {
    return join_columns(vector_of(std::ssize(pieces), [&](Index i) { return pieces[i][col]; }));
  });
}

bool has_amounts(const Column& column) {
  for (Index row = 0; !column.is_categorical() && row < column.rows(); ++row) {
    if (!column.is_missing(row) && column.number(row) != 0) return true;
  }
  return false;
}

// Bare numbers go with any unit but per cents, which they may be a hundredth of.
void require_same_notation(const Column& first, const Table& next, Index col) {
  const Notation& before = first.notation();
  const Notation& now = next[col].notation();
  if (before == now || !has_amounts(first) || !has_amounts(next[col])) return;
  const auto text = [](const std::string& name) { return name.empty() ? "none" : quote(name); };
  if (before.zone.empty() != now.zone.empty()) {
    fail<DataError>("{}: its time zone is {}, but earlier rows had {}; give all rows one",
                    next.place(-1, col), text(now.zone), text(before.zone));
  }
  const bool bare = before.unit.empty() || now.unit.empty();
  if (folded(before.unit) == folded(now.unit) || (bare && before.unit != "%" && now.unit != "%"))
    return;
  fail<DataError>("{}: its unit is {}, but earlier rows had {}; write all rows in one",
                  next.place(-1, col), text(now.unit), text(before.unit));
}

void require_same_columns(const Table& first, const Table& next, std::string_view what) {
  if (next.cols() != first.cols()) {
    fail<DataError>("{}: there are {} {}, but earlier rows had {}", next.place(), next.cols(), what,
                    first.cols());
  }
  for (Index col = 0; col < next.cols(); ++col) {
    const std::string& name = first[col].name();
    if (!name.empty() && !next[col].name().empty() && folded(next[col].name()) != folded(name))
      fail<DataError>("{}: earlier rows had {} here", next.place(-1, col), quote(name));
    require_same_notation(first[col], next, col);
  }
}

}  // namespace

Column join_columns(std::span<const Column> pieces) {
  if (std::ranges::all_of(pieces, &Column::is_series)) return join_series(pieces);
  const auto categorical = std::ranges::find_if(pieces, &Column::is_categorical);
  if (categorical != pieces.end()) return join_categories(pieces).read_as(categorical->reading());
  std::vector<double> values;
  values.reserve(std::accumulate(pieces.begin(), pieces.end(), Index{0},
                                 [](Index rows, const Column& one) { return rows + one.rows(); }));
  Reading reading = pieces[0].reading();
  Notation notation;
  for (const Column& piece : pieces) {
    if (notation == Notation()) notation = piece.notation();
    for (Index row = 0; row < piece.rows(); ++row) values.push_back(piece.number(row));
    if (piece.reading() != reading && reading != Reading::seconds)
      reading = piece.reading() == Reading::seconds ? Reading::seconds : Reading::as_is;
  }
  return Column::numbers(pieces[0].name(), std::move(values)).read_as(reading).written_as(notation);
}

Table join_tables(std::span<const Table> pieces) {
  if (pieces[0].cols() == 0) return {};
  if (pieces.size() == 1 && pieces[0].groups() == nullptr) return pieces[0];
  std::optional<std::vector<Column>> sparse = join_sparse(pieces);
  std::vector<Column> columns = sparse ? std::move(*sparse) : join_dense(pieces);
  std::vector<Index> lines;
  std::string source = pieces[0].source();
  for (const Table& piece : pieces) {
    lines.insert(lines.end(), piece.lines().begin(), piece.lines().end());
    if (piece.source() != pieces[0].source()) source = "the data files";
  }
  if (std::ssize(lines) != columns[0].rows()) lines.clear();
  return Table(std::move(columns), std::move(source), std::move(lines));
}

Dataset join_datasets(std::span<const Dataset> pieces) {
  const auto weighted = std::find_if(pieces.begin(), pieces.end(),
                                     [](const Dataset& piece) { return piece.weights.cols() > 0; });
  const auto joined = [&](Table Dataset::*part) {
    return join_tables(vector_of(std::ssize(pieces), [&](Index i) {
      const Dataset& piece = pieces[i];
      if (part != &Dataset::weights || weighted == pieces.end() || piece.weights.cols() > 0)
        return piece.*part;
      return Table({Column::numbers(weighted->weights[0].name(),
                                    std::vector<double>(piece.targets.rows(), 1))});
    }));
  };
  return {joined(&Dataset::inputs), joined(&Dataset::targets), joined(&Dataset::weights),
          joined(&Dataset::groups), joined(&Dataset::exposure)};
}

void require_same_columns(const Dataset& first, const Dataset& next) {
  if (first.targets.cols() == 0) return;
  require_same_columns(first.inputs, next.inputs, "inputs");
  require_same_columns(first.targets, next.targets, "targets");
}

}  // namespace randlearn
