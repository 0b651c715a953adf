#include "data/files/bytes.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "core/fail.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "data/files/input_stream.h"

namespace randlearn {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kGzip = "\x1F\x8B";

struct Signature {
  std::string_view start;
  std::string_view name;
};

constexpr std::array<Signature, 5> kByteOrderMarks = {{{"\xEF\xBB\xBF", "UTF-8"},
                                                       {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                       {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                       {"\xFF\xFE", "UTF-16LE"},
                                                       {"\xFE\xFF", "UTF-16BE"}}};

constexpr std::array<Signature, 8> kOtherFormats = {
    {{"PK\x03\x04", "a zip archive, such as an .xlsx workbook; unpack it, or save it as CSV"},
     {"\xD0\xCF\x11\xE0", "an Excel workbook; save it as CSV"},
     {"PAR1\x15", "a Parquet file; save it as CSV, or read it in Python"},
     {"BZh91AY", "compressed by bzip2; unpack it"},
     {"\xFD"
      "7zXZ",
      "compressed by xz; unpack it"},
     {"\x28\xB5\x2F\xFD", "compressed by Zstandard; unpack it"},
     {kGzip, "compressed twice; unpack it"},
     {"%PDF-", "a PDF document; save its table as CSV"}}};

// UTF-16 without a mark shows in the zero halves of its Latin letters.
std::string_view unicode_form(std::string_view bytes) {
  for (const Signature& mark : kByteOrderMarks) {
    if (bytes.starts_with(mark.start)) return mark.name;
  }
  bytes = bytes.substr(0, 4096);
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < bytes.size(); ++i) zeros[i % 2] += bytes[i] == 0 ? 1 : 0;
  if (4 * zeros[1] > bytes.size() && 10 * zeros[0] < zeros[1]) return "UTF-16LE";
  return 4 * zeros[0] > bytes.size() && 10 * zeros[1] < zeros[0] ? "UTF-16BE" : "";
}

Bytes converted(std::string_view bytes, const std::string& encoding, const std::string& source,
                Index line) {
  auto* const opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    fail<UsageError>("`charset` {} is unknown; try one such as windows-1250", quote(encoding));
  const std::unique_ptr<void, int (*)(iconv_t)> closer(opened, iconv_close);
  Bytes text(bytes.size() + 16);
  char* in = const_cast<char*>(bytes.data());  // iconv only reads it
  std::size_t in_left = bytes.size();
  for (std::size_t used = 0;; text.resize(2 * text.size())) {
    char* out = text.data() + used;
    std::size_t out_left = text.size() - used;
    const bool whole = iconv(opened, &in, &in_left, &out, &out_left) != SIZE_MAX;
    used = text.size() - out_left;
    if (!whole && errno == E2BIG) continue;
    text.resize(used);
    if (whole) return text;
    fail<DataError>("{}, line {}: this is not {} text; correct it, or name its `charset`", source,
                    count_line_ends(text) + line, encoding);
  }
}

// Whether it is all ASCII, without a zero byte. One pass then saves two.
bool is_plain(std::string_view text, int threads) {
  std::atomic<bool> plain = true;
  ThreadPool(threads).run_ranges(std::ssize(text), 1 << 22,
                                 [&](Index first, Index count, int /*worker*/) {
                                   unsigned char bits = 0;
                                   for (const unsigned char c : text.substr(first, count))
                                     bits |= c | static_cast<unsigned char>(c - 1);
                                   if (bits > 0x7F) plain = false;
                                 });
  return plain;
}

void refuse_binary(std::string_view text, const std::string& source, Index line) {
  const std::size_t zero = text.find('\0');
  if (zero == std::string_view::npos) return;
  fail<DataError>(
      "{}, line {}: there is a zero byte, so the file is damaged or is not text; save it as CSV",
      source, count_line_ends(text.substr(0, zero)) + line);
}

// A file that has been right as UTF-8 so far is damaged, rather than in another encoding.
std::string eight_bit_encoding(std::string_view text, bool must_be_utf8, const std::string& source,
                               ReadReport& report, Index line) {
  const std::string_view valid = text.substr(0, utf8_length(text));
  if (valid.size() == text.size()) return "UTF-8";
  line += count_line_ends(valid);
  const auto is_high = [](unsigned char c) { return c > 0x7F; };
  if (must_be_utf8 || std::any_of(valid.begin(), valid.end(), is_high)) {
    fail<DataError>("{}, line {}: this is not UTF-8 text; correct it, or name its `charset`",
                    source, line);
  }
  report.warnings.push_back(fmt::format(
      "{}, line {}: this is not UTF-8, so it is read as Windows-1252; `charset` names another",
      source, line));
  return "Windows-1252";
}

}  // namespace

void decompress(Bytes& bytes, const std::string& source, ReadReport& report) {
  report.compressed = InputStream::is_gzip(bytes);
  if (!report.compressed) return;
  Bytes plain;
  InputStream(bytes, source).fill(plain, SIZE_MAX);
  bytes = std::move(plain);
}

bool has_plain_line_ends(std::string_view start, const std::string& encoding) {
  const std::string name = lower_case(encoding.empty() ? unicode_form(start) : encoding);
  return (!name.starts_with("utf") || name.ends_with('8')) && !name.starts_with("ucs") &&
         start.substr(0, 4096).find('\0') == std::string_view::npos;
}

std::string_view decode(Bytes& bytes, std::string encoding, const std::string& source,
                        ReadReport& report, int threads, Index line) {
  std::string_view text = bytes;
  for (const Signature& format : kOtherFormats) {
    if (text.starts_with(format.start)) fail<DataError>("{}: this is {}", source, format.name);
  }
  if (encoding.empty()) encoding = unicode_form(text);
  const auto is_utf8_name = [&] {
    return folded(encoding) == "utf-8" || folded(encoding) == "utf8";
  };
  if (encoding.empty() && is_plain(text, threads)) {
    encoding = "UTF-8";
  } else if (encoding.empty() || is_utf8_name()) {
    refuse_binary(text, source, line);
    encoding = eight_bit_encoding(text, !encoding.empty(), source, report, line);
  }
  if (!is_utf8_name()) {
    bytes = converted(text, encoding, source, line);
    text = bytes;
    refuse_binary(text, source, line);
  }
  report.charset = encoding;
  while (text.starts_with(kByteOrderMarks[0].start)) text.remove_prefix(3);
  if (text.ends_with('\x1A')) text.remove_suffix(1);  // as DOS ended a file
  return text;
}

Index count_line_ends(std::string_view text) {
  Index count = 0;
  constexpr std::size_t kNone = std::string_view::npos;
  for (std::size_t at = text.find('\n'); at != kNone; at = text.find('\n', at + 1)) ++count;
  for (std::size_t at = text.find('\r'); at != kNone; at = text.find('\r', at + 1))
    count += at + 1 == text.size() || text[at + 1] != '\n' ? 1 : 0;
  return count;
}

std::string_view take_line(std::string_view& text) {
  const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
  const std::string_view line =
      text.substr(0, std::find_if(text.begin(), text.end(), is_end) - text.begin());
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

}  // namespace randlearn
