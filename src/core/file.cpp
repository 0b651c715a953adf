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
#include "core/spool.h"
#include "core/text.h"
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

// The descriptor of this process that a path such as /dev/stdout leads to. To open the file behind
// it anew would lose its position, and whether it appends.
std::optional<int> descriptor_at(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  if (path == "-") return STDOUT_FILENO;
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, error);
    if (error) break;
    if (std::filesystem::equivalent(folder_of(path), "/proc/self/fd", error))
      return static_cast<int>(parse_number(path.filename().string()).value_or(-1));
    path = folder_of(path) / next;
  }
  return std::nullopt;
}

// Only root may give a file away, but its owner may choose among their own groups.
void take_over(int descriptor, const struct stat& old) {
  for (const uid_t owner : {old.st_uid, static_cast<uid_t>(-1)}) {
    if (fchown(descriptor, owner, old.st_gid) == 0) break;
  }
  fchmod(descriptor, old.st_mode & ACCESSPERMS);
}

// So that a new name outlasts a power cut. Not every folder can be opened or synced, and the file
// is in its place anyway.
void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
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

InputFile::InputFile(const std::string& path) : InputFile(path, PipeCopy::of(path)) {}

InputFile::InputFile(const std::string& path, std::shared_ptr<PipeCopy> copy)
    : name_(input_name(path)), copy_(std::move(copy)) {
  if (copy_) return;
  descriptor_ = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail_on_file(name_, "read");
}

InputFile::~InputFile() {
  if (!copy_) close(descriptor_);
}

std::optional<std::size_t> InputFile::size() const {
  if (copy_) return copy_->size();
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

std::size_t InputFile::read(char* bytes, std::size_t count) {
  const std::size_t start = offset_;
  if (copy_) return (offset_ += copy_->read(start, bytes, count)) - start;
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
  std::atomic<bool> whole = !copy_ && lseek(descriptor_, 0, SEEK_CUR) == 0;
  ThreadPool(threads).run_ranges(whole ? size : 0, 1 << 23,
                                 [&](Index first, Index length, int /*worker*/) {
                                   if (pread(descriptor_, bytes + first, length, first) != length)
                                     whole = false;
                                 });
  return whole && lseek(descriptor_, size, SEEK_SET) == size ? count : 0;
}

std::optional<std::size_t> size_of_file(const std::string& path) {
  if (const std::shared_ptr<PipeCopy> copy = PipeCopy::of(path)) return copy->size();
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

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

bool is_stream(const std::string& path) {
  struct stat status {};
  return descriptor_at(path) || (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat status {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (const std::optional<int> own = descriptor_at(path_)) {
    descriptor_ = fcntl(*own, F_DUPFD_CLOEXEC, 0);
  } else if (path_.empty() || is_stream(path_)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || access(path_.c_str(), W_OK) == 0) {
    target_ = exists ? std::filesystem::canonical(path_).string() : path_;
    open_draft();
    if (exists && descriptor_ >= 0) take_over(descriptor_, status);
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
  if (!write_all(descriptor_, bytes)) fail_to_write();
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
  sync_folder(folder_of(target_));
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
