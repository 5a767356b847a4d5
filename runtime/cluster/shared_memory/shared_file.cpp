#include "cluster/shared_memory/shared_file.hpp"

#include <cerrno>
#include <list>
#include <new>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lockstep/error.hpp>

namespace lockstep::detail::shm {
namespace {

[[noreturn]] void throw_errno(const char* verb, const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  throw error(std::string("cannot ") + verb + " " + path + ": " + reason);
}

struct flock range_lock(short type, std::size_t first, std::size_t count) {
  struct flock lock = {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(first);
  lock.l_len = static_cast<off_t>(count);
  return lock;
}

struct stat status_of(int descriptor) {
  struct stat status = {};
  fstat(descriptor, &status);
  return status;
}

bool is_private(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid() && status.st_nlink <= 1 &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

[[noreturn]] void throw_not_private(const std::string& path) {
  throw error(path + " is not a file that this user alone can use; remove it, or give the " +
              "process group another name");
}

}  // namespace

// The files that this process has open. Opening and closing are under one mutex, so that a file
// never has two descriptors.
class shared_file::registry {
 public:
  // Never destroyed, because a static object may hold a group.
  static registry& instance() {
    static registry& only = *new registry;
    return only;
  }

  shared_file* acquire(const std::string& path, bool may_create) {
    const std::lock_guard guard(mutex_);
    if (struct stat status = {}; lstat(path.c_str(), &status) == 0) {
      if (!is_private(status)) throw_not_private(path);
      for (shared_file& each : files_) {
        if (each.descriptor_ < 0 || each.device_ != status.st_dev || each.inode_ != status.st_ino) {
          continue;
        }
        ++each.users_;
        return &each;
      }
    }
    return open_new(path, may_create);
  }

  void release(shared_file* file) noexcept {
    const std::lock_guard guard(mutex_);
    if (--file->users_ > 0) return;
    files_.remove_if([&](const shared_file& each) { return &each == file; });
  }

 private:
  registry() {
    const auto before = [] { instance().mutex_.lock(); };
    const auto in_parent = [] { instance().mutex_.unlock(); };
    const auto in_child = [] {
      for (shared_file& each : instance().files_) {
        if (each.descriptor_ >= 0) close(std::exchange(each.descriptor_, -1));
      }
      instance().mutex_.unlock();
    };
    if (pthread_atfork(before, in_parent, in_child) != 0) throw std::bad_alloc();
  }

  shared_file* open_new(const std::string& path, bool may_create) {
    std::list<shared_file> added;
    shared_file& file = added.emplace_back(path);
    constexpr mode_t owner_only = S_IRUSR | S_IWUSR;
    const int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | (may_create ? O_CREAT : 0);
    file.descriptor_ = ::open(path.c_str(), flags, owner_only);
    if (file.descriptor_ < 0 && errno == ENOENT && !may_create) return nullptr;
    if (file.descriptor_ < 0) throw_errno("open", path);

    const struct stat status = status_of(file.descriptor_);
    if (!is_private(status)) throw_not_private(path);
    file.device_ = status.st_dev;
    file.inode_ = status.st_ino;
    files_.splice(files_.end(), added);
    return &file;
  }

  std::mutex mutex_;
  std::list<shared_file> files_;
};

std::shared_ptr<shared_file> shared_file::open(const std::string& path, bool may_create) {
  shared_file* const file = registry::instance().acquire(path, may_create);
  if (file == nullptr) return nullptr;
  return {file, [](shared_file* used) { registry::instance().release(used); }};
}

shared_file::~shared_file() {
  if (descriptor_ < 0) return;
  for (const auto& [offset, each] : mappings_) munmap(each.address, each.bytes);
  close(descriptor_);
}

std::size_t shared_file::size() const {
  return static_cast<std::size_t>(status_of(descriptor_).st_size);
}

bool shared_file::is_linked() const { return status_of(descriptor_).st_nlink > 0; }

void shared_file::unlink() const {
  if (is_linked() && ::unlink(path_.c_str()) != 0 && errno != ENOENT) throw_errno("remove", path_);
}

bool shared_file::try_lock(std::size_t byte) {
  const std::lock_guard guard(mutex_);
  if (!locks_.insert(byte).second) return false;
  struct flock lock = range_lock(F_WRLCK, byte, 1);
  if (fcntl(descriptor_, F_SETLK, &lock) == 0) return true;
  const int failure = errno;
  locks_.erase(byte);
  if (failure == EAGAIN || failure == EACCES) return false;
  errno = failure;
  throw_errno("lock", path_);
}

void shared_file::unlock(std::size_t byte) noexcept {
  const std::lock_guard guard(mutex_);
  struct flock lock = range_lock(F_UNLCK, byte, 1);
  fcntl(descriptor_, F_SETLK, &lock);
  locks_.erase(byte);
}

bool shared_file::is_any_locked(std::size_t first, std::size_t count) const {
  const std::lock_guard guard(mutex_);
  if (locks_.lower_bound(first) != locks_.lower_bound(first + count)) return true;
  struct flock probe = range_lock(F_WRLCK, first, count);
  if (fcntl(descriptor_, F_GETLK, &probe) != 0) throw_errno("read the locks of", path_);
  return probe.l_type != F_UNLCK;
}

void shared_file::reserve(std::size_t offset, std::size_t bytes) const {
  // Going past this limit would raise SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes > limit.rlim_cur) {
    throw error("a process group needs a file of " + std::to_string(offset + bytes) +
                " bytes in /dev/shm; raise the limit on a file's size (ulimit -f)");
  }
  while (fallocate(descriptor_, 0, static_cast<off_t>(offset), static_cast<off_t>(bytes)) != 0) {
    if (errno == EINTR) continue;
    if (errno != ENOSPC && errno != EDQUOT) throw_errno("reserve memory in", path_);
    throw error("/dev/shm has no room for " + std::to_string((bytes + 1023) / 1024) +
                " KiB more; a process group needs about 1 MiB for each process, so free some " +
                "or enlarge it (for a container, with --shm-size)");
  }
}

std::byte* shared_file::map(std::size_t offset, std::size_t bytes) {
  const std::lock_guard guard(mutex_);
  mapping& wanted = mappings_[offset];
  if (wanted.address == nullptr) {
    void* const address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_,
                               static_cast<off_t>(offset));
    if (address == MAP_FAILED) throw_errno("map", path_);
    madvise(address, bytes, MADV_DONTFORK);
    madvise(address, bytes, MADV_DONTDUMP);  // a core dump would fill the holes
    wanted = {address, bytes};
  }
  return static_cast<std::byte*>(wanted.address);
}

}  // namespace lockstep::detail::shm
