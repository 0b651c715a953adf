#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace randlearn {

/// A buffer that, unlike a string, neither clears nor copies its bytes as it grows.
class Bytes {
 public:
  explicit Bytes(std::size_t size = 0) { resize(size); }
  explicit Bytes(std::string_view bytes);

  void resize(std::size_t size);
  [[nodiscard]] char* data() { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  operator std::string_view() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<char, void (*)(void*)> data_{nullptr, std::free};
  std::size_t size_ = 0;
};

class PipeCopy;

/// A file that is read from its start; "-" is standard input.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  /// Through that copy, or with none from the file itself.
  InputFile(const std::string& path, std::shared_ptr<PipeCopy> copy);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Nothing for a pipe or a device.
  [[nodiscard]] std::optional<std::size_t> size() const;

  /// Returns how many bytes came, which is fewer only at the end.
  std::size_t read(char* bytes, std::size_t count);

  /// As a first `read`, on several threads. Returns 0, having taken nothing, unless all came.
  std::size_t read_in_parts(char* bytes, std::size_t count, int threads) const;

 private:
  std::string name_;
  std::shared_ptr<PipeCopy> copy_;
  std::size_t offset_ = 0;  // in the copy
  int descriptor_ = -1;
};

/// Nothing unless it is a regular file, or a pipe that a `Spool` has kept to its end.
std::optional<std::size_t> size_of_file(const std::string& path);

/// The whole file; "-" is standard input.
Bytes read_file(const std::string& path, int threads = 1);

/// Replaces the file whole or not at all.
void write_file(const std::string& path, std::string_view bytes);

/// Returns whether all bytes were written. If not, `errno` has the cause.
bool write_all(int descriptor, std::string_view bytes);

/// Whether `OutputFile` writes to it directly.
bool is_stream(const std::string& path);

/// How messages name the file that `read_file` reads.
std::string input_name(const std::string& path);

/// A file that is replaced whole or not at all: the bytes go to a neighbour, which takes the name
/// on `commit`. Pipes, devices and open descriptors ("-" or /dev/stdout) are written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void open_draft();
  [[noreturn]] void fail_to_write() const;

  std::string path_;
  std::string target_;  // path_ with its links followed
  std::string draft_;   // the neighbour's name, while it has one
  int descriptor_ = -1;
};

}  // namespace randlearn
