#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/fail.h"
#include "core/limits.h"
#include "core/text.h"
#include "data/files/reader.h"
#include "data/values.h"

namespace randlearn {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 0x1F;
    const int fraction = bits & 0x3FF;
    double size = std::ldexp(exponent == 0 ? 2 * fraction : 0x400 + fraction, exponent - 25);
    if (exponent == 0x1F) size = fraction == 0 ? HUGE_VAL : NAN;
    return (bits & 0x8000) != 0 ? -size : size;
  }
};

template <class T>
double load(const char* bytes, bool swapped) {
  std::array<char, sizeof(T)> copy;
  std::memcpy(copy.data(), bytes, sizeof(T));
  if (swapped) std::reverse(copy.begin(), copy.end());
  return static_cast<double>(std::bit_cast<T>(copy));
}

struct Type {
  std::string_view code;  // the kind, and the size in bytes
  double (*load)(const char* bytes, bool swapped);
};

constexpr std::array<Type, 12> kTypes = {{{"f8", load<double>},
                                          {"f4", load<float>},
                                          {"f2", load<Half>},
                                          {"i8", load<std::int64_t>},
                                          {"i4", load<std::int32_t>},
                                          {"i2", load<std::int16_t>},
                                          {"i1", load<std::int8_t>},
                                          {"u8", load<std::uint64_t>},
                                          {"u4", load<std::uint32_t>},
                                          {"u2", load<std::uint16_t>},
                                          {"u1", load<std::uint8_t>},
                                          {"b1", load<std::uint8_t>}}};

// The header is a Python dictionary, such as {'descr': '<f8', 'fortran_order': False, 'shape':
// (3,)}.
class Header {
 public:
  // Takes it off the front of the bytes.
  Header(std::string_view& bytes, const std::string& source) : source_(source) {
    if (!is_npy(bytes)) fail<DataError>("{}: this is not a .npy file", source);
    const std::size_t start = bytes.size() > 6 && bytes[6] == 1 ? 10 : 12;
    if (bytes.size() < start) fail<DataError>("{}: the file is truncated", source);
    const auto length = static_cast<std::size_t>(
        (start == 10 ? load<std::uint16_t> : load<std::uint32_t>)(&bytes[8], false));
    if (length > bytes.size() - start) fail<DataError>("{}: the file is truncated", source);
    text_ = bytes.substr(start, length);
    bytes.remove_prefix(start + length);
  }

  [[nodiscard]] std::string_view after(std::string_view key) const {
    const std::size_t colon = text_.find(':', text_.find(key));
    if (colon == std::string_view::npos) refuse();
    return trim(text_.substr(colon + 1));
  }

  [[nodiscard]] std::vector<double> shape() const {
    const std::string_view text = after("shape");
    if (!text.starts_with('(') || text.find(')') == std::string_view::npos) refuse();
    std::vector<double> sides;
    for (std::string_view side : split(text.substr(1, text.find(')') - 1), ",")) {
      if (side.ends_with('L')) side.remove_suffix(1);
      if (!std::all_of(side.begin(), side.end(), is_digit)) refuse();
      if (!side.empty()) sides.push_back(parse_number(side).value_or(0));
    }
    return sides;
  }

 private:
  [[noreturn]] void refuse() const {
    fail<DataError>("{}: the file is damaged: its header cannot be read", source_);
  }

  const std::string& source_;
  std::string_view text_;
};

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(kMagic); }

NpyLayout::NpyLayout(std::string_view bytes, const std::string& source)
    : header_bytes(bytes.size()) {
  const Header header(bytes, source);
  header_bytes -= bytes.size();
  std::string_view spelt = header.after("descr");
  spelt = spelt.substr(0, spelt.find(','));
  const auto* type = std::find_if(kTypes.begin(), kTypes.end(), [&](const Type& each) {
    return spelt.size() == 5 && spelt.substr(2, 2) == each.code;
  });
  if (type == kTypes.end()) {
    fail<DataError>("{}: the array has the type {}; save one of plain numbers, or a CSV file",
                    source, quote(spelt));
  }
  std::vector<double> shape = header.shape();
  if (shape.size() == 1) shape.push_back(1);
  if (shape.size() != 2) {
    fail<DataError>("{}: the array has {} dimensions; reshape it to rows and columns", source,
                    shape.size());
  }
  if (shape[0] == 0 || shape[1] == 0) fail<DataError>("{}: the array is empty", source);
  if (shape[1] > kMostColumns) {
    fail<DataError>("{}: there are {} columns, but the limit is {}", source, shape[1],
                    kMostColumns);
  }
  rows = shape[0];
  cols = static_cast<std::size_t>(shape[1]);
  value_bytes = type->code[1] - '0';
  by_column = header.after("fortran_order").starts_with("True");
  swapped = spelt[1] == '>';
  load = type->load;
}

void NpyLayout::check_size(std::size_t bytes, const std::string& source) const {
  const double needed = rows * static_cast<double>(row_bytes());
  if (needed == static_cast<double>(bytes)) return;
  fail<DataError>("{}: the file is {}: {} rows of {} columns take {} bytes, but there are {}",
                  source, needed > static_cast<double>(bytes) ? "truncated" : "damaged", rows, cols,
                  needed, bytes);
}

Table read_npy(std::string_view bytes, const FileReading& file) {
  const NpyLayout layout(bytes, file.source);
  bytes.remove_prefix(layout.header_bytes);
  layout.check_size(bytes.size(), file.source);
  return read_npy_rows(bytes, layout, file);
}

Table read_npy_rows(std::string_view bytes, const NpyLayout& layout, const FileReading& file) {
  const auto rows = static_cast<Index>(bytes.size() / layout.row_bytes());
  const auto cols = static_cast<Index>(layout.cols);
  file.require_room(rows, cols);
  std::vector<std::vector<double>> values(cols, std::vector<double>(rows));
  constexpr Index kBlock = 256;  // rows, which stay in the cache while each column is taken
  for (Index first = 0; first < rows; first += kBlock) {
    for (Index col = 0; col < cols; ++col) {
      for (Index row = first; row < std::min(first + kBlock, rows); ++row) {
        const Index place = layout.by_column ? col * rows + row : row * cols + col;
        values[col][row] = layout.load(&bytes[place * layout.value_bytes], layout.swapped);
      }
    }
  }
  const std::vector<std::string> names = file.names_for(cols);
  const std::vector<Wanted> wanted = file.wanted(names);
  const auto column = [&](Index col) {
    return file.numbers(names[col], std::move(values[col]), wanted[col]);
  };
  return Table(vector_of(cols, column), file.source);
}

}  // namespace randlearn
