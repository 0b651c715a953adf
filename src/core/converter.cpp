#include "core/converter.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <system_error>
#include <utility>

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {
namespace {

std::mutex converter_mutex;
std::string converter_command;

std::string command_in_use() {
  const std::scoped_lock lock(converter_mutex);
  return converter_command;
}

[[noreturn]] void fail_to_convert(const std::string& source, int code) {
  throw FileError(fmt::format("{}: cannot run the Python that converts it: {}", source,
                              std::generic_category().message(code)),
                  code);
}

// Where Python puts the cause, whatever came before.
std::string last_line_in(int descriptor) {
  constexpr off_t kLongest = 4096;
  std::string text(kLongest, '\0');
  const off_t start = std::max<off_t>(0, lseek(descriptor, 0, SEEK_END) - kLongest);
  text.resize(std::max<ssize_t>(0, pread(descriptor, text.data(), text.size(), start)));
  if (text.ends_with('\n')) text.pop_back();
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

void Converter::use(std::string_view command) {
  const std::scoped_lock lock(converter_mutex);
  converter_command = command;
}

bool Converter::is_available() { return !command_in_use().empty(); }

Converter::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

// A socket, unlike a pipe, can be written to without the risk of a signal. The program has a
// process group of its own, so that it outlives the Ctrl-C that only ends a search.
Converter::Converter(const std::vector<std::string>& arguments, std::string source)
    : source_(std::move(source)), complaints_(memfd_create("complaints", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  if (complaints_.number < 0 ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_to_convert(source_, errno);
  channel_.number = ends[0];
  const Descriptor theirs(ends[1]);

  const std::string command = command_in_use();
  std::vector<std::string> words;
  for (const std::string_view word : split(command, "\n")) words.emplace_back(word);
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, complaints_.number, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.number, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.number, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int code =
      posix_spawn(&process_, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) fail_to_convert(source_, code);
}

Converter::~Converter() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Converter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(channel_.number, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (const int code = errno; sent < 0 && code != EINTR) {
      end_input();
      wait();
      fail_to_convert(source_, code);
    }
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

void Converter::end_input() const { shutdown(channel_.number, SHUT_WR); }

std::string Converter::read_line() {
  std::string line;
  for (char c = 0; read(&c, 1) == 1 && c != '\n';) line += c;
  return line;
}

std::size_t Converter::read(char* bytes, std::size_t count) {
  std::size_t done = 0;
  while (done < count && process_ != 0) {
    const ssize_t more = recv(channel_.number, bytes + done, count - done, MSG_WAITALL);
    // A program that ends with input unread resets the connection.
    if (more < 0 && errno != EINTR && errno != ECONNRESET) fail_to_convert(source_, errno);
    if (more == 0) wait();
    done += std::max<ssize_t>(more, 0);
  }
  return done;
}

void Converter::wait() {
  int status = 0;
  pid_t ended = 0;
  do ended = waitpid(process_, &status, 0);
  while (ended < 0 && errno == EINTR);
  process_ = 0;
  const std::string complaint = last_line_in(complaints_.number);
  // A process that ignores SIGCHLD never learns the status.
  if (ended < 0 ? complaint.empty() : status == 0) return;
  if (WIFSIGNALED(status)) {
    fail<DataError>(
        "{}: its conversion was ended by signal {}; the file may be damaged, or memory too short",
        source_, WTERMSIG(status));
  }
  fail<DataError>("{}: {}", source_, complaint);
}

}  // namespace randlearn
