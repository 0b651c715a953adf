#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/file.h"

namespace randlearn {

/// What has come through a pipe so far. The start is in memory, and the rest in a file without a
/// name, which leaves nothing behind if the process is killed.
class PipeCopy {
 public:
  /// That of a `Spool` of this path, or null.
  static std::shared_ptr<PipeCopy> of(const std::string& path);

  explicit PipeCopy(std::string path) : path_(std::move(path)) {}
  PipeCopy(const PipeCopy&) = delete;
  PipeCopy& operator=(const PipeCopy&) = delete;
  ~PipeCopy();

  /// As `InputFile::read`, from an offset that an earlier call has reached.
  std::size_t read(std::size_t offset, char* bytes, std::size_t count);

  /// Once the pipe has ended.
  [[nodiscard]] std::optional<std::size_t> size();

 private:
  friend class Spool;

  void keep(std::string_view bytes);
  [[noreturn]] void fail_to_keep() const;

  std::mutex mutex_;
  std::string path_;
  std::optional<InputFile> pipe_;  // opened late, since one writer may fill several in turn
  std::string start_;
  int rest_ = -1;
  std::size_t size_ = 0;
  bool ended_ = false;
  std::atomic<bool> needed_ = true;
};

/// While it lives, a pipe can be read again and again under its own path, as a file can. A reading
/// that outlives it goes on without a copy.
class Spool {
 public:
  explicit Spool(std::string path);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

 private:
  std::string path_;
  std::shared_ptr<PipeCopy> copy_;
};

}  // namespace randlearn
