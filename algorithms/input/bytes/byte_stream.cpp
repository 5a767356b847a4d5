#include "byte_stream.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lockstep/load_error.hpp>

namespace lockstep::input {
namespace {

load_error system_failure(const std::string& action) {
  return {"cannot " + action + ": " + std::generic_category().message(errno), 0};
}

int open_descriptor(const std::filesystem::path& path) {
  // Standard input may be a socket or another user's pipe, which /dev/stdin cannot reopen.
  const int descriptor = path == "-" || path == "/dev/stdin"
                             ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                             : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw system_failure("open it");
  return descriptor;
}

}  // namespace

std::size_t byte_stream::read(std::span<char> into) {
  if (peeked_.empty()) {
    if (failure_) throw load_error(*failure_, 0);
    try {
      return produce(into);
    } catch (const load_error& failure) {
      failure_ = failure.what();
      throw;
    }
  }
  const std::size_t count = peeked_.copy(into.data(), into.size());
  peeked_.erase(0, count);
  return count;
}

std::string_view byte_stream::peek(std::size_t count) {
  constexpr std::size_t first_helping = 4096;
  std::size_t held = peeked_.size();
  try {
    while (held < count && !failure_) {
      if (held == peeked_.size()) peeked_.resize(std::min(count, first_helping + 8 * held));
      const std::size_t more = produce(std::span(peeked_).subspan(held));
      if (more == 0) break;
      held += more;
    }
  } catch (const load_error& failure) {
    failure_ = failure.what();
  }
  peeked_.resize(held);
  return std::string_view(peeked_).substr(0, count);
}

input_file::input_file(const std::filesystem::path& path) : descriptor_(open_descriptor(path)) {
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0) return;
  if (S_ISDIR(status.st_mode)) {
    close(descriptor_);
    throw load_error("this is a folder; name the file inside it", 0);
  }
  if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(descriptor_, 0, SEEK_CUR) == 0) {
    size_ = status.st_size;
  }
}

input_file::~input_file() { close(descriptor_); }

std::size_t input_file::produce(std::span<char> into) {
  while (true) {
    const ssize_t count = ::read(descriptor_, into.data(), into.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw system_failure("read it");
    position_ += static_cast<std::size_t>(count);
    return static_cast<std::size_t>(count);
  }
}

void input_file::read_at(std::uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t count = pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw system_failure("read it");
    if (count == 0) throw load_error("the file shrank while it was being read", 0);
    offset += static_cast<std::size_t>(count);
    into = into.subspan(static_cast<std::size_t>(count));
  }
}

}  // namespace lockstep::input
