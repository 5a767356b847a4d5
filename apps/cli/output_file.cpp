#include "output_file.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lockstep/error.hpp>

namespace lockstep::cli {
namespace {

namespace fs = std::filesystem;

bool is_open_as(const struct stat& file, int descriptor) {
  struct stat open_file = {};
  return fstat(descriptor, &open_file) == 0 && open_file.st_dev == file.st_dev &&
         open_file.st_ino == file.st_ino;
}

/// Unlike `fs::canonical`, this follows a link to a file that does not exist yet.
fs::path behind_links(fs::path path) {
  std::error_code failure;
  while (fs::is_symlink(path, failure)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

output_file::output_file(std::string name, std::string flag)
    : name_(std::move(name)), flag_(std::move(flag)) {
  struct stat status = {};
  const bool exists = stat(name_.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || name_.empty())) fail(errno);

  is_standard_output_ =
      name_ == "-" || (exists && name_ != "/dev/null" && is_open_as(status, STDOUT_FILENO));
  const bool names_a_descriptor = name_ == "/dev/stderr" || name_.starts_with("/dev/fd/");
  if (is_standard_output_ || names_a_descriptor || (exists && !S_ISREG(status.st_mode))) {
    descriptor_ = is_standard_output_ ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(name_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }

  if (exists && access(name_.c_str(), W_OK) != 0) fail(errno);
  target_ = behind_links(name_);
  create_temporary();
  discard();
}

output_file::~output_file() { discard(); }

void output_file::write(std::string_view text) {
  if (descriptor_ < 0) create_temporary();
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
}

void output_file::commit() {
  if (target_.empty()) return;
  if (descriptor_ < 0) create_temporary();
  // Some file systems only report a full disk here.
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail(errno);
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void output_file::create_temporary() {
  for (unsigned attempt = 0; descriptor_ < 0; ++attempt) {
    const fs::path path =
        target_.parent_path() / fmt::format(".lockstep-{}-{}.tmp", getpid(), attempt);
    descriptor_ = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ >= 0) temporary_ = path;
    if (descriptor_ < 0 && errno != EEXIST) fail(errno);
  }
  if (struct stat old = {}; stat(target_.c_str(), &old) == 0) {
    fchmod(descriptor_, old.st_mode & 0777);  // not every file system has modes
  }
}

void output_file::discard() noexcept {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (!temporary_.empty()) unlink(temporary_.c_str());
  temporary_.clear();
}

void output_file::fail(int code) const {
  throw error(fmt::format("cannot write {}: {}; {}", name_, std::generic_category().message(code),
                          code == ENOENT ? "create its folder first" : "choose another " + flag_));
}

}  // namespace lockstep::cli
