#include "data/files/input_stream.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "core/fail.h"
#include "core/limits.h"
#include "core/machine.h"

namespace randlearn {

struct InputStream::Inflater {
  Inflater() {
    if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream); }

  z_stream stream{};
  bool between_members = false;
};

InputStream::InputStream(const std::string& path)
    : source_(input_name(path)),
      file_(std::make_unique<InputFile>(path)),
      buffer_(std::size_t{1} << 18),
      size_(file_->size().value_or(0)) {
  refill();
  start();
}

InputStream::InputStream(std::string_view bytes, std::string source)
    : source_(std::move(source)), waiting_(bytes), size_(bytes.size()), taken_(bytes.size()) {
  start();
}

InputStream::InputStream(std::unique_ptr<Converter> converter, std::string source)
    : source_(std::move(source)), converter_(std::move(converter)) {}

InputStream::~InputStream() = default;

void InputStream::start() {
  if (is_gzip(waiting_)) inflater_ = std::make_unique<Inflater>();
}

// Returns whether any bytes wait.
bool InputStream::refill() {
  if (waiting_.empty() && file_) {
    waiting_ = {buffer_.data(), file_->read(buffer_.data(), buffer_.size())};
    taken_ += waiting_.size();
  }
  return !waiting_.empty();
}

void InputStream::fill(Bytes& bytes, std::size_t size) {
  for (std::size_t used = bytes.size(); used < size && !ended_;) {
    const std::size_t more = std::min(size - used, std::max<std::size_t>(used / 2, 1 << 20));
    require_memory(static_cast<double>(more), source_ + ": reading more of it", "use part of it");
    bytes.resize(used + more);
    const std::size_t count =
        compressed() ? inflate({bytes.data() + used, more}) : read({bytes.data() + used, more});
    given_ += count;
    ended_ = count < more;
    used += count;
    if (ended_) bytes.resize(used);
    if (compressed() &&
        given_ > std::max(kFreeInflation, kMostInflation * std::max(size_, taken_))) {
      fail<DataError>(
          "{}: it unpacks to more than {} times its size, which is the limit; if you trust it, "
          "unpack it first",
          source_, kMostInflation);
    }
  }
}

std::size_t InputStream::read(std::span<char> out) {
  if (converter_) return converter_->read(out.data(), out.size());
  const std::size_t copied = waiting_.copy(out.data(), out.size());
  waiting_.remove_prefix(copied);
  const std::size_t more = file_ ? file_->read(out.data() + copied, out.size() - copied) : 0;
  taken_ += more;
  return copied + more;
}

// Files that were joined have several members, and tape archives have padding.
std::size_t InputStream::inflate(std::span<char> out) {
  constexpr std::size_t kStep = 1 << 24;
  z_stream& stream = inflater_->stream;
  std::size_t used = 0;
  while (used < out.size()) {
    const bool has_input = refill();
    if (inflater_->between_members) {
      if (!has_input) break;
      waiting_.remove_prefix(std::min(waiting_.find_first_not_of('\0'), waiting_.size()));
      if (waiting_.empty()) continue;
      inflateReset(&stream);
    }
    stream.next_in = reinterpret_cast<const Bytef*>(waiting_.data());
    stream.avail_in = std::min(waiting_.size(), kStep);
    stream.next_out = reinterpret_cast<Bytef*>(out.data() + used);
    stream.avail_out = std::min(out.size() - used, kStep);
    const int status = ::inflate(&stream, Z_NO_FLUSH);
    waiting_.remove_prefix(reinterpret_cast<const char*>(stream.next_in) - waiting_.data());
    used = reinterpret_cast<char*>(stream.next_out) - out.data();
    inflater_->between_members = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END) {
      fail<DataError>("{}: the gzip data is {}", source_,
                      status == Z_BUF_ERROR ? "truncated" : "damaged");
    }
  }
  return used;
}

}  // namespace randlearn
