#include "core/safetensors.h"

#include <zlib.h>

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "core/limits.h"
#include "core/text.h"

namespace randlearn {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

using Json = nlohmann::json;
using Size = std::uint64_t;

constexpr const char* kMetadata = "__metadata__";

std::string_view bytes_of(const Matrix& matrix) {
  return {reinterpret_cast<const char*>(matrix.data()),
          matrix.rows() * matrix.cols() * sizeof(double)};
}

std::pair<Size, Size> size_pair(const Json& pair) {
  if (pair.size() != 2 || !pair.at(0).is_number_unsigned() || !pair.at(1).is_number_unsigned()) {
    fail<DataError>("the file is damaged: a shape or an offset is not a pair of sizes");
  }
  return {pair.at(0), pair.at(1)};
}

// `unread` is the number of bytes in `data` that no tensor has claimed.
Matrix read_tensor(const std::string& name, const Json& entry, std::string_view data,
                   Size& unread) {
  if (entry.at("dtype") != "F64") {
    fail<DataError>("this is not a randlearn model: {} is not float64", quote(name));
  }
  const auto [rows, cols] = size_pair(entry.at("shape"));
  const auto [begin, end] = size_pair(entry.at("data_offsets"));
  if (end > data.size()) {
    fail<DataError>("the file is truncated: {} ends {} bytes past its end", quote(name),
                    end - data.size());
  }
  constexpr Size kLongestSide = 1U << 30;
  if (begin > end || rows > kLongestSide || cols > kLongestSide ||
      rows * cols * sizeof(double) != end - begin || end - begin > unread) {
    fail<DataError>("the file is damaged: the shape of {} does not match its bytes", quote(name));
  }
  unread -= end - begin;
  Matrix matrix(static_cast<Index>(rows), static_cast<Index>(cols));
  if (end > begin) std::memcpy(matrix.data(), data.data() + begin, end - begin);
  return matrix;
}

}  // namespace

std::string Safetensors::to_bytes() const {
  Json header = {{kMetadata, metadata}};
  Size offset = 0;
  for (const auto& [name, matrix] : tensors) {
    const Size end = offset + bytes_of(matrix).size();
    header[name] = {{"dtype", "F64"},
                    {"shape", {matrix.rows(), matrix.cols()}},
                    {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.append(-text.size() % sizeof(double), ' ');
  const Size length = text.size();
  if (length > kLongestModelHeader) {
    fail<DataError>(
        "the model's header would take {} bytes, but the limit is {}; leave out columns", length,
        kLongestModelHeader);
  }
  std::string bytes(reinterpret_cast<const char*>(&length), sizeof(length));
  bytes.reserve(sizeof(length) + length + offset);
  bytes += text;
  for (const auto& [name, matrix] : tensors) bytes += bytes_of(matrix);
  return bytes;
}

Safetensors Safetensors::from_bytes(std::string_view bytes) {
  Size length = 0;
  if (bytes.empty()) fail<DataError>("the file is empty");
  if (bytes.size() <= sizeof(length)) {
    fail<DataError>("the file is truncated: it has only {} bytes", bytes.size());
  }
  std::memcpy(&length, bytes.data(), sizeof(length));
  bytes.remove_prefix(sizeof(length));
  if (bytes.front() != '{') {
    fail<DataError>("this is not a randlearn model: it has no safetensors header");
  }
  if (length > kLongestModelHeader) {
    fail<DataError>("the file is damaged: its header claims {} bytes, but the limit is {}", length,
                    kLongestModelHeader);
  }
  if (length > bytes.size()) {
    fail<DataError>("the file is truncated: its header needs {} bytes, but only {} are left",
                    length, bytes.size());
  }
  const std::string_view data = bytes.substr(length);
  Size unread = data.size();
  Safetensors file;
  try {
    const Json header = Json::parse(bytes.substr(0, length));
    for (const auto& [name, entry] : header.items()) {
      if (name == kMetadata) {
        entry.get_to(file.metadata);
      } else {
        file.tensors[name] = read_tensor(name, entry, data, unread);
      }
    }
  } catch (const Json::exception&) {
    fail<DataError>("the file is damaged: its header cannot be read");
  }
  if (unread > 0) fail<DataError>("the file is damaged: {} bytes belong to no tensor", unread);
  return file;
}

std::string Safetensors::checksum() const {
  uLong sum = 0;
  const auto add = [&](std::string_view bytes) {
    if (!bytes.empty()) {
      sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    }
  };
  for (const auto& [key, value] : metadata) add(fmt::format("{}\n{}\n", key, value));
  for (const auto& [name, matrix] : tensors) {
    add(fmt::format("{}\n{} {}\n", name, matrix.rows(), matrix.cols()));
    add(bytes_of(matrix));
  }
  return fmt::format("{:08x}", sum);
}

}  // namespace randlearn
