// Files with a line for each labelled series: sktime's .ts, and the UCR archive's .tsv.
#pragma once

#include "data/cases.h"
#include "data/files/reader.h"

namespace randlearn {

bool is_ts(std::string_view text);

/// Whether it starts with a line of numbers that tabs divide.
bool is_ucr(std::string_view text);

/// Gathers the channels of one case after another.
class CaseCollector {
 public:
  /// With no `channels`, the first case settles their number.
  CaseCollector(const FileReading& file, Index channels) : file_(file), channels_(channels) {}

  /// The `texts` have the values of each channel, with any of the `separators` between them.
  void add(std::span<const std::string_view> texts, std::string_view separators, Index line);

  [[nodiscard]] Index channels() const { return std::ssize(channels_); }
  std::vector<Column> finish() &&;

 private:
  const FileReading& file_;
  std::vector<SeriesCells> channels_;
};

/// What the lines so far have settled.
struct CaseLayout {
  bool ucr = false;
  bool labelled = true;
  bool classes = true;
  Index channels = 0;
};

/// The channels, and then any column "label". The text starts on `first_line` of the file.
Table read_cases(std::string_view text, const FileReading& file, CaseLayout& layout,
                 Index first_line = 1);

}  // namespace randlearn
