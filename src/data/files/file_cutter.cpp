#include "data/files/file_cutter.h"

#include <cstring>
#include <utility>

#include "core/fail.h"
#include "core/limits.h"
#include "core/text.h"
#include "data/files/bytes.h"
#include "data/files/records.h"

namespace randlearn {
namespace {

constexpr std::size_t kHeadBytes = 1 << 20;
constexpr std::size_t kSlack = 1 << 16;

}  // namespace

FileCutter::FileCutter(const std::string& path, const ReadPlan& plan, BlockSizes sizes)
    : source_(input_name(path)),
      plan_(plan),
      sizes_(sizes),
      conversion_(is_converted(path) ? std::optional(Conversion()) : std::nullopt),
      stream_(conversion_ ? InputStream(start_conversion(path, plan, *conversion_), source_)
                          : InputStream(path)),
      charset_(conversion_ ? "UTF-8" : plan.charset) {
  check_read_options(plan);
  if (conversion_) {
    line_ = conversion_->first_line();
    bytes_in_line_ = static_cast<double>(size_behind(path).value_or(0)) /
                     static_cast<double>(conversion_->lines + 1);
  }
  const std::optional<std::size_t> size = conversion_ ? std::nullopt : size_of_file(path);
  if (size && *size <= sizes.whole && !stream_.compressed()) {
    buffer_ = read_file(path, plan.threads);
    return;
  }
  fill(1 + (size > sizes.whole ? std::min(sizes.whole, kHeadBytes) : sizes.whole));
  if (!stream_.ended()) find_form();
  if (form_ == Form::whole) fill(SIZE_MAX);
}

double FileCutter::progress() const {
  return conversion_ ? static_cast<double>(line_) * bytes_in_line_
                     : static_cast<double>(cut_) * stream_.packing();
}

void FileCutter::fill(std::size_t size) {
  if (rest().size() >= size || stream_.ended()) return;
  const std::size_t left = rest().size();
  std::memmove(buffer_.data(), buffer_.data() + std::exchange(used_, 0), left);
  buffer_.resize(left);
  stream_.fill(buffer_, size);
}

void FileCutter::find_form() {
  fill(2 * kHeadBytes);
  const std::string& format = plan_.format;
  if (!conversion_ && (format == "npy" || (format.empty() && is_npy(rest())))) {
    array_.emplace(rest(), source_);
    preamble_ = array_->header_bytes;
    line_ = 0;
    if (!array_->by_column) form_ = Form::npy;
    return;
  }
  if (contains(rest().substr(0, kSlack), '\0')) return;  // as in the line ends of UTF-16
  Bytes head(rest().substr(0, whole_lines(rest(), kHeadBytes)));
  if (head.size() == rest().size() && !stream_.ended()) return;  // a single line, if it is text
  ReadReport unused;
  const std::string_view text = decode(head, charset_, source_, unused);
  const std::string found = conversion_ ? "csv" : text_format(text, plan_);
  if (found == "libsvm") form_ = Form::libsvm;
  if (found == "ts" || found == "ucr")
    std::tie(form_, cases_.ucr) = std::pair(Form::cases, found == "ucr");
  if (found != "csv") return;
  form_ = Form::delimited;
  ReadPlan quiet = plan_;
  quiet.name_columns = {};
  const Monitor none;
  layout_ = find_layout(text, reading(quiet, unused, none));
  std::string_view body = rest();
  for (Index line = line_; line < layout_.line; ++line) take_line(body);
  preamble_ = rest().size() - body.size();
}

std::size_t FileCutter::block_length() const {
  const std::size_t start = blocks_ == 0 ? preamble_ : 0;
  const std::string_view rows = rest().substr(start);
  if (form_ == Form::delimited) return start + whole_records(rows, layout_.delimiter, sizes_.block);
  if (form_ != Form::npy) return whole_lines(rows, sizes_.block);
  const std::size_t row_bytes = array_->row_bytes();
  return start + std::min(rows.size(), (sizes_.block / row_bytes + 1) * row_bytes);
}

Bytes FileCutter::cut() {
  if (form_ == Form::whole) {
    ++blocks_;
    cut_ = buffer_.size();
    return std::exchange(buffer_, Bytes());
  }
  // A block that takes all there is may end inside a row. Past the limit, the parser says why.
  std::size_t length = 0;
  for (std::size_t slack = kSlack; slack < 8 * kLongestCell; slack *= 2) {
    fill(preamble_ + sizes_.block + slack);
    length = block_length();
    if (length < rest().size() || stream_.ended()) break;
  }
  Bytes block(rest().substr(0, length));
  ++blocks_;
  used_ += length;
  cut_ += length;
  fill(1);
  return block;
}

// A guess at the encoding holds for the rest of the file.
std::string_view FileCutter::text_of(Bytes& block, ReadReport& report) {
  const std::string_view text = decode(block, charset_, source_, report, plan_.threads, line_);
  if (report.charset != "UTF-8") charset_ = report.charset;
  return text;
}

Table FileCutter::parse(Bytes block, ReadReport& report, const Monitor& monitor) {
  if (form_ == Form::whole && !conversion_)
    return parse_table(std::move(block), source_, plan_, report, monitor);
  if (conversion_ && blocks_ == 1) report.warnings = conversion_->warnings;
  const FileReading file = reading(plan_, report, monitor);
  Table table = parse_block(std::move(block), file);
  if (report.format != "csv") file.copy_verbatim(table);
  if (conversion_) {
    report.format = conversion_->format;
    report.charset.clear();
    report.delimiter.reset();
    report.decimal.reset();
    if (!conversion_->is_sheet) report.skip.reset();
  }
  return table;
}

Table FileCutter::parse_block(Bytes block, const FileReading& file) {
  ReadReport& report = file.report;
  if (form_ == Form::npy) {
    report.format = "npy";
    const std::string_view rows = std::string_view(block).substr(blocks_ == 1 ? preamble_ : 0);
    if (ended()) array_->check_size(cut_ - preamble_, source_);
    const std::string source =
        line_ > 0 ? fmt::format("{} from row {} on", source_, line_) : source_;
    line_ += static_cast<Index>(rows.size() / array_->row_bytes());
    return read_npy_rows(rows, *array_, {source, plan_, report, file.monitor});
  }
  const std::string_view text = text_of(block, report);
  const Index line = std::exchange(line_, line_ + count_line_ends(text));
  if (form_ == Form::cases) {
    report.format = cases_.ucr ? "ucr" : "ts";
    return read_cases(text, file, cases_, line);
  }
  report.format = form_ == Form::libsvm ? "libsvm" : "csv";
  if (form_ == Form::libsvm) return read_libsvm(text, file, line);
  if (form_ == Form::whole) return read_delimited(text, file);
  if (blocks_ == 1) {
    layout_ = find_layout(text, file);
    header_ = report.header;
  } else {
    layout_.body = text;
    layout_.line = line;
    layout_.continued = true;
    report.header = header_;
  }
  return read_delimited(layout_, file, ended());
}

void FileCutter::skip(Bytes block) {
  ReadReport unused;
  line_ += form_ == Form::npy ? static_cast<Index>(block.size() / array_->row_bytes())
                              : count_line_ends(text_of(block, unused));
}

}  // namespace randlearn
