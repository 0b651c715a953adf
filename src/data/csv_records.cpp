#include "data/csv_records.h"

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {

CsvRecords::CsvRecords(std::string_view text, std::string source)
    : text_(text), source_(std::move(source)) {}

bool CsvRecords::next() {
  cells_.clear();
  unescaped_.clear();
  if (text_.find_first_not_of(" \t\r\n", at_) == std::string_view::npos) return false;
  skip_spaces();
  while (!keep_blank_ && skip_line_end()) skip_spaces();
  record_line_ = line_;
  for (;; ++at_) {
    skip_spaces();
    cells_.push_back(at_ < text_.size() && text_[at_] == '"' ? quoted_cell() : plain_cell());
    if (at_ == text_.size() || skip_line_end()) return true;
  }
}

bool CsvRecords::at_cell_end() const {
  return at_ == text_.size() || text_[at_] == ',' || text_[at_] == '\n' || text_[at_] == '\r';
}

void CsvRecords::skip_spaces() {
  while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t')) ++at_;
}

bool CsvRecords::skip_line_end() {
  const std::size_t start = at_;
  if (at_ < text_.size() && text_[at_] == '\r') ++at_;
  if (at_ < text_.size() && text_[at_] == '\n') ++at_;
  if (at_ > start) ++line_;
  return at_ > start;
}

std::string_view CsvRecords::plain_cell() {
  const std::size_t start = at_;
  while (!at_cell_end()) ++at_;
  return trim(text_.substr(start, at_ - start));
}

std::string_view CsvRecords::quoted_cell() {
  const Index opened = line_;
  std::string& cell = unescaped_.emplace_back();
  for (++at_;;) {
    const std::size_t start = at_;
    if (skip_line_end()) {
      cell += text_.substr(start, at_ - start);
      continue;
    }
    if (at_ == text_.size()) {
      fail<DataError>("{}, line {}: the quote that opens cell {} is never closed", source_, opened,
                      cells_.size() + 1);
    }
    if (text_[at_++] == '"') {
      if (at_ == text_.size() || text_[at_] != '"') break;
      ++at_;
    }
    cell += text_[start];
  }
  skip_spaces();
  if (!at_cell_end()) {
    fail<DataError>(
        "{}, line {}: {} follows the closing quote of cell {}; separate cells with commas, and "
        "double any quote inside one",
        source_, line_, quote(text_.substr(at_, 1)), cells_.size() + 1);
  }
  return trim(cell);
}

}  // namespace randlearn
