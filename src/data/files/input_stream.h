#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/converter.h"
#include "core/file.h"

namespace randlearn {

/// The bytes of a file, of a converter or of memory, in order, with gzip undone.
class InputStream {
 public:
  /// "-" is standard input.
  explicit InputStream(const std::string& path);
  /// The bytes must outlive it. `source` names them in errors.
  InputStream(std::string_view bytes, std::string source);
  InputStream(std::unique_ptr<Converter> converter, std::string source);
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;
  ~InputStream();

  static bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

  [[nodiscard]] bool compressed() const { return inflater_ != nullptr; }
  [[nodiscard]] bool ended() const { return ended_; }

  /// Appends until there are `size` bytes, or the stream ends.
  void fill(Bytes& bytes, std::size_t size);

  /// The bytes of the file behind each one that has come out.
  [[nodiscard]] double packing() const {
    return given_ > 0 ? static_cast<double>(taken_ - waiting_.size()) / static_cast<double>(given_)
                      : 1;
  }

 private:
  struct Inflater;

  void start();
  bool refill();
  std::size_t read(std::span<char> out);
  std::size_t inflate(std::span<char> out);

  std::string source_;
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<Converter> converter_;
  Bytes buffer_;
  std::string_view waiting_;  // of the file, and not yet used
  std::size_t size_ = 0;      // of the file, if that is known
  std::size_t taken_ = 0;
  std::size_t given_ = 0;
  bool ended_ = false;
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace randlearn
