#include "core/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <map>
#include <system_error>

#include "core/fail.h"

namespace randlearn {
namespace {

constexpr std::size_t kBytesInMemory = 16 << 20;  // so that a small pipe needs no disk

// A pipe belongs to the whole process, and so does its copy.
struct Copies {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<PipeCopy>> by_path;
};

Copies& copies() {
  static Copies all;
  return all;
}

std::string temporary_folder() {
  const char* given = std::getenv("TMPDIR");
  return given != nullptr && *given != 0 ? given : "/tmp";
}

}  // namespace

std::shared_ptr<PipeCopy> PipeCopy::of(const std::string& path) {
  const std::scoped_lock lock(copies().mutex);
  const auto found = copies().by_path.find(path);
  return found != copies().by_path.end() ? found->second : nullptr;
}

PipeCopy::~PipeCopy() {
  if (rest_ >= 0) close(rest_);
}

std::size_t PipeCopy::read(std::size_t offset, char* bytes, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  std::size_t done = offset < start_.size() ? start_.copy(bytes, count, offset) : 0;
  while (done < count && offset + done < size_) {
    const auto place = static_cast<off_t>(offset + done - start_.size());
    const ssize_t more = pread(rest_, bytes + done, count - done, place);
    if (more <= 0 && errno != EINTR) fail_to_keep();
    done += std::max<ssize_t>(more, 0);
  }
  if (done == count || ended_) return done;
  if (!pipe_) pipe_.emplace(path_, nullptr);
  const std::size_t fresh = pipe_->read(bytes + done, count - done);
  ended_ = fresh < count - done;
  if (needed_) keep({bytes + done, fresh});
  return done + fresh;
}

std::optional<std::size_t> PipeCopy::size() {
  const std::scoped_lock lock(mutex_);
  return ended_ ? std::optional(size_) : std::nullopt;
}

void PipeCopy::keep(std::string_view bytes) {
  size_ += bytes.size();
  const std::string_view held = bytes.substr(0, kBytesInMemory - start_.size());
  start_ += held;
  bytes.remove_prefix(held.size());
  if (!bytes.empty() && rest_ < 0) {
    std::string path = temporary_folder() + "/randlearn-XXXXXX";
    rest_ = mkostemp(path.data(), O_CLOEXEC);
    if (rest_ < 0) fail_to_keep();
    unlink(path.c_str());
  }
  if (!write_all(rest_, bytes)) fail_to_keep();
}

void PipeCopy::fail_to_keep() const {
  const int code = errno;
  throw FileError(
      fmt::format("{}: a fit reads its rows more than once, but a copy of this pipe cannot be kept "
                  "in {}: {}; set TMPDIR to a folder with room, or give a file",
                  input_name(path_), temporary_folder(), std::generic_category().message(code)),
      code);
}

Spool::Spool(std::string path) : path_(std::move(path)), copy_(std::make_shared<PipeCopy>(path_)) {
  const std::scoped_lock lock(copies().mutex);
  copies().by_path[path_] = copy_;
}

Spool::~Spool() {
  copy_->needed_ = false;
  const std::scoped_lock lock(copies().mutex);
  copies().by_path.erase(path_);
}

}  // namespace randlearn
