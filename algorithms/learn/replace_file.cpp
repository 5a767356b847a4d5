#include "replace_file.hpp"

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lockstep/error.hpp>

namespace lockstep::learn {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

/// A new file in a folder, which is removed unless it is given its final name.
class draft {
 public:
  explicit draft(const fs::path& folder) {
    for (unsigned attempt = 0; descriptor_ < 0; ++attempt) {
      path_ = folder /
              (".lockstep-" + std::to_string(getpid()) + "-" + std::to_string(attempt) + ".tmp");
      descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (descriptor_ < 0 && errno != EEXIST) throw_errno();
    }
  }
  draft(const draft&) = delete;
  draft& operator=(const draft&) = delete;
  ~draft() {
    if (descriptor_ >= 0) close(descriptor_);
    if (!path_.empty()) unlink(path_.c_str());
  }

  void append(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) throw_errno();
      if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
  }

  void rename_to(const fs::path& target) {
    if (struct stat old = {}; stat(target.c_str(), &old) == 0) {
      fchmod(descriptor_, old.st_mode & 0777);  // not every file system has modes
    }
    if (fsync(descriptor_) != 0 && errno != EINVAL) throw_errno();
    if (close(std::exchange(descriptor_, -1)) != 0) throw_errno();
    fs::rename(path_, target);
    path_.clear();
  }

 private:
  fs::path path_;
  int descriptor_ = -1;
};

}  // namespace

void replace_file(const fs::path& file, std::span<const std::span<const std::byte>> pieces) {
  const std::string failure = "cannot write " + file.string() + ": ";
  try {
    // Renaming would put a file in the place of a device or a pipe.
    if (fs::exists(file) && !fs::is_regular_file(file)) throw error(failure + "it is not a file");
    fs::path target = file;
    while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);

    draft next(target.parent_path());
    for (const auto piece : pieces) next.append(piece);
    next.rename_to(target);
  } catch (const std::system_error& cause) {
    throw error(failure + cause.code().message());
  }
}

}  // namespace lockstep::learn
