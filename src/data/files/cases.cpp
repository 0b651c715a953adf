#include "data/files/cases.h"

#include "core/fail.h"
#include "core/limits.h"
#include "core/text.h"
#include "data/files/bytes.h"
#include "data/files/records.h"
#include "data/values.h"

namespace randlearn {
namespace {

constexpr const char* kCaseLabel = "label";

// Older copies of the archive have commas or spaces.
constexpr std::string_view kUcrSeparators = "\t, ";

bool is_remark(std::string_view line) { return line.empty() || line[0] == '#' || line[0] == '%'; }

std::string_view first_line_of(std::string_view text) {
  std::string_view line;
  while (!text.empty() && is_remark(line)) line = trim(take_line(text));
  return line;
}

void read_declaration(std::string_view line, const std::string& source, Index number,
                      CaseLayout& layout) {
  const std::string lower = lower_case(line);
  const std::string_view key = std::string_view(lower).substr(0, lower.find_first_of(" \t"));
  const std::string_view value = trim(std::string_view(lower).substr(key.size()));
  const bool yes = value.starts_with("true");
  if (key == "@timestamps" && yes) {
    fail<DataError>(
        "{}, line {}: values with time stamps are not supported; write them as a long CSV file",
        source, number);
  }
  if (key == "@classlabel" && (yes || layout.classes)) layout.labelled = layout.classes = yes;
  if (key == "@targetlabel" && yes)
    std::tie(layout.labelled, layout.classes) = std::pair(true, false);
  if (key == "@univariate" && yes) layout.channels = 1;
  if (key == "@dimensions" || key == "@dimension") {
    const double count = parse_number(value).value_or(0);
    if (!(count >= 1 && count <= kMostColumns))
      fail<DataError>("{}, line {}: {} is no number of channels", source, number, quote(value));
    layout.channels = std::lround(count);
  }
}

}  // namespace

bool is_ts(std::string_view text) {
  const std::string start = lower_case(first_line_of(text).substr(0, 20));
  return std::ranges::any_of(
      std::array{"@problemname", "@timestamps", "@missing", "@univariate", "@dimension",
                 "@equallength", "@serieslength", "@classlabel", "@targetlabel"},
      [&](const char* key) { return start.starts_with(key); });
}

bool is_ucr(std::string_view text) {
  const std::vector<std::string_view> cells = split(first_line_of(text), "\t");
  return cells.size() > 1 && parse_number(cells[0]) && std::ranges::all_of(cells, [](auto cell) {
           return parse_number(cell) || is_standard_missing(cell);
         });
}

void CaseCollector::add(std::span<const std::string_view> texts, std::string_view separators,
                        Index line) {
  if (texts.size() > kMostColumns) refuse_many_columns(file_.source, line);
  if (channels_.empty()) channels_.resize(texts.size());
  if (texts.size() != channels_.size()) {
    fail<DataError>("{}, line {}: the case has {} channel{}, but those of this file have {}",
                    file_.source, line, texts.size(), texts.size() == 1 ? "" : "s",
                    channels_.size());
  }
  bool has_values = false;
  for (std::size_t c = 0; c < texts.size(); ++c) {
    const std::size_t first = texts[c].find_first_of(separators);
    Records cells(texts[c], first < texts[c].size() ? texts[c][first] : separators[0], file_.source,
                  line);
    for (bool more = !texts[c].empty(); more; more = cells.more()) {
      double value = NAN;
      if (!cells.number('.', value)) {
        const std::string_view cell = cells.cell();
        value = parse_number(cell).value_or(NAN);
        if (std::isnan(value) && !is_standard_missing(cell) && !file_.missing.has(cell)) {
          fail<DataError>(
              "{}, line {}, channel {}: {} is not a number; correct it, or list it in `missing`",
              file_.source, line, c + 1, quote(cell));
        }
      }
      channels_[c].values.push_back(file_.missing.has(value) ? NAN : value);
      has_values = has_values || !std::isnan(channels_[c].values.back());
    }
    channels_[c].end_cell();
  }
  if (!has_values)
    fail<DataError>("{}, line {}: the case has no values; remove it", file_.source, line);
}

std::vector<Column> CaseCollector::finish() && {
  return vector_of(channels(),
                   [&](Index c) { return std::move(channels_[c]).finish(channel_name(c)); });
}

Table read_cases(std::string_view text, const FileReading& file, CaseLayout& layout,
                 Index first_line) {
  std::optional<CaseCollector> cases;
  TextCollector labels;
  std::vector<Index> lines;
  for (Index number = first_line; !text.empty(); ++number) {
    std::string_view line = trim(take_line(text));
    if (is_remark(line)) continue;
    if (line[0] == '@' && !layout.ucr) {
      read_declaration(line, file.source, number, layout);
      continue;
    }
    std::string_view label;
    if (layout.ucr) {
      label = line.substr(0, line.find_first_of(kUcrSeparators));
      line.remove_prefix(std::min(label.size() + 1, line.size()));
    } else if (layout.labelled) {
      if (!contains(line, ':'))
        fail<DataError>("{}, line {}: there is no label after a colon", file.source, number);
      label = trim(line.substr(line.rfind(':') + 1));
      line = line.substr(0, line.rfind(':'));
    }
    check_cell_length(label, file.source, number);
    labels.add(label);
    if (!cases) cases.emplace(file, layout.channels);
    cases->add(layout.ucr ? std::vector{line} : split(line, ":"), layout.ucr ? kUcrSeparators : ",",
               number);
    lines.push_back(number);
  }
  if (!cases) {
    if (first_line == 1) fail<DataError>("{}: there are no cases", file.source);
    return {};
  }
  layout.channels = cases->channels();
  std::vector<Column> columns = std::move(*cases).finish();
  if (!layout.labelled) return Table(std::move(columns), file.source, std::move(lines));
  Wanted wanted = file.wanted({kCaseLabel})[0];
  if (wanted == Wanted::anything) wanted = layout.classes ? Wanted::labels : Wanted::numbers;
  columns.push_back(file.texts(std::move(labels).finish(kCaseLabel, file.source),
                               {file.missing, wanted}, lines, file.report.warnings));
  file.report.target = kCaseLabel;
  return Table(std::move(columns), file.source, std::move(lines));
}

}  // namespace randlearn
