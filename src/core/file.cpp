#include "core/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>

#include "core/array.h"
#include "core/fail.h"
#include "core/machine.h"
#include "core/thread_pool.h"

namespace randlearn {
namespace {

constexpr mode_t kNewFileMode = 0666;

[[noreturn]] void fail_on_file(const std::string& name, std::string_view action) {
  const int code = errno;
  throw FileError(
      fmt::format("{}: cannot {}: {}", name, action, std::generic_category().message(code)), code);
}

std::string draft_name(const std::filesystem::path& folder) {
  return folder / fmt::format(".randlearn-{}-{:08x}.tmp", getpid(), std::random_device()());
}

std::filesystem::path folder_of(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

}  // namespace

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

Bytes::Bytes(std::string_view bytes) : Bytes(bytes.size()) { bytes.copy(data(), size()); }

void Bytes::resize(std::size_t size) {
  char* old = data_.release();
  char* moved = static_cast<char*>(std::realloc(old, size + 1));
  data_.reset(moved != nullptr ? moved : old);
  if (moved == nullptr) throw std::bad_alloc();
  if (size_ == 0) prefer_huge_pages(moved, size);
  size_ = size;
}

InputFile::InputFile(const std::string& path)
    : name_(input_name(path)),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail_on_file(name_, "read");
}

InputFile::~InputFile() { close(descriptor_); }

std::optional<std::size_t> InputFile::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

std::size_t InputFile::read(char* bytes, std::size_t count) {
  std::size_t done = 0;
  while (done < count) {
    const ssize_t more = ::read(descriptor_, bytes + done, count - done);
    if (more == 0) break;
    if (more < 0 && errno != EINTR) fail_on_file(name_, "read");
    done += std::max<ssize_t>(more, 0);
  }
  return done;
}

std::size_t InputFile::read_in_parts(char* bytes, std::size_t count, int threads) const {
  const auto size = static_cast<Index>(count);
  std::atomic<bool> whole = lseek(descriptor_, 0, SEEK_CUR) == 0;
  ThreadPool(threads).run_ranges(whole ? size : 0, 1 << 23,
                                 [&](Index first, Index length, int /*worker*/) {
                                   if (pread(descriptor_, bytes + first, length, first) != length)
                                     whole = false;
                                 });
  return whole && lseek(descriptor_, size, SEEK_SET) == size ? count : 0;
}

std::optional<std::size_t> size_of_file(const std::string& path) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  return path == "-" || error ? std::nullopt : std::optional(size);
}

Bytes read_file(const std::string& path, int threads) {
  InputFile file(path);
  const std::optional<std::size_t> known = file.size();
  Bytes bytes;
  std::size_t size = 0;
  for (std::size_t more = known ? *known + 1 : 1 << 16; size == bytes.size(); more = size) {
    require_memory(static_cast<double>(more), input_name(path) + ": reading it", "use part of it");
    bytes.resize(size + more);
    if (size == 0 && known) size = file.read_in_parts(bytes.data(), *known, threads);
    size += file.read(bytes.data() + size, bytes.size() - size);
  }
  bytes.resize(size);
  return bytes;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat status {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (path_ == "-") {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (path_.empty() || (exists && !S_ISREG(status.st_mode))) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || access(path_.c_str(), W_OK) == 0) {
    target_ = exists ? std::filesystem::canonical(path_).string() : path_;
    open_draft();
    if (exists && descriptor_ >= 0) fchmod(descriptor_, status.st_mode & ACCESSPERMS);
  }
  if (descriptor_ < 0) fail_to_write();
}

// A nameless draft leaves nothing behind if the process is killed. It can only be given a name
// through /proc, and not every file system offers one.
void OutputFile::open_draft() {
  const std::filesystem::path folder = folder_of(target_);
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
    if (descriptor_ >= 0) return;
  }
  draft_ = draft_name(folder);
  descriptor_ = open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode);
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_to_write();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  if (target_.empty()) return;
  if (fsync(descriptor_) != 0) fail_to_write();
  if (draft_.empty()) {
    draft_ = draft_name(folder_of(target_));
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail_to_write();
    }
  }
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) fail_to_write();
  draft_.clear();
}

void OutputFile::fail_to_write() const {
  fail_on_file(path_ == "-" ? "standard output" : path_, "write");
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace randlearn
