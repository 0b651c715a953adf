#include "data/files/bytes.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/fail.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "data/files/input_stream.h"

namespace randlearn {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";
constexpr const char* kUsualCharset = "Windows-1252";

// How each starts, and what it is.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kOtherFormats = {
    {{"PK\x03\x04",
      "a zip archive, such as an .xlsx workbook; give a workbook as a plain file, and unpack any "
      "other"},
     {"\xD0\xCF\x11\xE0",
      "an Excel workbook; give it as a plain file, not through a pipe or in gzip"},
     {"PAR1\x15", "Parquet; give it as a plain file, not through a pipe or in gzip"},
     {"ARROW1", "Arrow; give it as a plain file, not through a pipe or in gzip"},
     {"BZh91AY", "compressed by bzip2; unpack it"},
     {"\xFD"
      "7zXZ",
      "compressed by xz; unpack it"},
     {"\x28\xB5\x2F\xFD", "compressed by Zstandard; unpack it"},
     {"\x1F\x8B", "compressed twice; unpack it"},
     {"%PDF-", "a PDF document; save its table as CSV"}}};

std::string_view ascii_start(std::string_view bytes) {
  const auto is_high = [](unsigned char c) { return c > 0x7F; };
  return {bytes.begin(), std::find_if(bytes.begin(), bytes.end(), is_high)};
}

// ICU knows the forms of Unicode by their bytes. Between older encodings it goes by the letters of
// whole sentences, which a table lacks, so there the answer is always Windows-1252. A text that
// starts as UTF-8 and then breaks is damaged, rather than in another encoding.
std::string charset_of(std::string_view bytes) {
  constexpr int kLeastConfidence = 30;  // of 100; any bytes earn 10 as UTF-16, and a stray zero 20
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  const std::string_view head = bytes.substr(0, 256);
  ucsdet_setText(detector.getAlias(), head.data(), static_cast<std::int32_t>(head.size()), &status);
  std::int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, count)) {
    std::string name = ucsdet_getName(match, &status);
    // The 4 bytes of UTF-32 may also be two letters, so it needs its mark or several characters.
    const int least = name.starts_with("UTF-32") ? 100 : kLeastConfidence;
    if (name.starts_with("UTF") && ucsdet_getConfidence(match, &status) >= least) return name;
  }
  bytes.remove_prefix(ascii_start(bytes).size());
  return bytes.empty() || character_length(bytes) > 0 ? "UTF-8" : kUsualCharset;
}

Bytes converted(std::string_view bytes, const std::string& charset, const std::string& source,
                Index line) {
  constexpr std::size_t kStep = 1 << 24;  // ICU takes less than 2 GB at a time
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer from(ucnv_open(charset.c_str(), &status));
  const icu::LocalUConverterPointer to(ucnv_open("UTF-8", &status));
  if (U_FAILURE(status) != 0)
    fail<UsageError>("`charset` {} is unknown; try one such as windows-1250", quote(charset));
  ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  std::array<UChar, 1024> pivot{};
  UChar* pivot_start = pivot.data();
  UChar* pivot_end = pivot.data();
  Bytes text;
  while (!bytes.empty() && U_SUCCESS(status) != 0) {
    const char* in = bytes.data();
    const std::size_t count = std::min(kStep, bytes.size());
    const std::size_t used = text.size();
    bytes.remove_prefix(count);
    text.resize(used + U8_MAX_LENGTH * (count + 1));
    char* out = text.data() + used;
    ucnv_convertEx(to.getAlias(), from.getAlias(), &out, text.data() + text.size(), &in, in + count,
                   pivot.data(), &pivot_start, &pivot_end, pivot.data() + pivot.size(), 0,
                   static_cast<UBool>(bytes.empty()), &status);
    text.resize(out - text.data());
  }
  if (U_SUCCESS(status) != 0) return text;
  std::string good(text);
  icu::UnicodeString(pivot_start, pivot_end - pivot_start).toUTF8String(good);
  fail<DataError>("{}, line {}: this is not {} text; correct it, or name its `charset`", source,
                  count_line_ends(good) + line, charset);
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

}  // namespace

void decompress(Bytes& bytes, const std::string& source, ReadReport& report) {
  report.compressed = InputStream::is_gzip(bytes);
  if (!report.compressed) return;
  Bytes plain;
  InputStream(bytes, source).fill(plain, SIZE_MAX);
  bytes = std::move(plain);
}

std::string_view decode(Bytes& bytes, std::string encoding, const std::string& source,
                        ReadReport& report, int threads, Index line) {
  std::string_view text = bytes;
  for (const auto& [start, name] : kOtherFormats) {
    if (text.starts_with(start)) fail<DataError>("{}: this is {}", source, name);
  }
  const bool guessed = encoding.empty();
  const bool plain = guessed && is_plain(text, threads);
  if (guessed) encoding = plain ? "UTF-8" : charset_of(text);
  // ICU would take a "UTF-16" without a mark for big-endian.
  if (ucnv_compareNames(encoding.c_str(), "UTF-16") == 0 && charset_of(text) == "UTF-16LE")
    encoding = "UTF-16LE";
  if (guessed && encoding == kUsualCharset) {
    report.warnings.push_back(
        fmt::format("{}, line {}: this is not UTF-8, so it is read as {}; `charset` names another",
                    source, count_line_ends(ascii_start(text)) + line, encoding));
  }
  if (!plain) {
    if (ucnv_compareNames(encoding.c_str(), "UTF-8") != 0 || !is_utf8(text))
      text = bytes = converted(text, encoding, source, line);
    refuse_binary(text, source, line);
  }
  report.charset = encoding;
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(3);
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
