#include "os/draft_file.hpp"

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace lockstep::support {
namespace {

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

}  // namespace

void write_fully(int descriptor, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_errno();
    if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

draft_file::draft_file(std::filesystem::path target) : target_(std::move(target)) {
  struct stat old = {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  if (!replaces && errno != ENOENT) throw_errno();  // as for a loop of links
  // Unlike `canonical`, this follows a link to a file that does not exist yet.
  while (is_symlink(target_)) target_ = target_.parent_path() / read_symlink(target_);

  for (unsigned attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ = target_.parent_path() /
                 (".lockstep-" + std::to_string(getpid()) + "-" + std::to_string(attempt) + ".tmp");
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) throw_errno();
  }
  if (replaces) fchmod(descriptor_, old.st_mode & 0777);  // not every file system has modes
}

draft_file::draft_file(std::filesystem::path target, std::filesystem::path temporary)
    : target_(std::move(target)), temporary_(std::move(temporary)) {
  unlink(temporary_.c_str());
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw_errno();
}

draft_file::~draft_file() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void draft_file::commit() {
  // Some file systems only report a full disk here.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw_errno();
  if (close(std::exchange(descriptor_, -1)) != 0) throw_errno();
  std::filesystem::rename(temporary_, target_);
  temporary_.clear();
}

}  // namespace lockstep::support
