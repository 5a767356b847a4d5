#include "topology/cpu_claims.hpp"

#include <cerrno>
#include <chrono>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "topology/machine.hpp"

namespace lockstep::detail {
namespace {

// Each CPU has this many bytes, one for each runtime on it. Further runtimes go uncounted.
constexpr unsigned bytes_per_cpu = 8;

struct flock byte_lock(short type, unsigned cpu, unsigned byte) {
  struct flock lock = {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = off_t{cpu} * bytes_per_cpu + byte;
  lock.l_len = 1;
  return lock;
}

unsigned first_free_byte(int file, unsigned cpu) {
  unsigned byte = 0;
  for (; byte + 1 < bytes_per_cpu; ++byte) {
    struct flock probe = byte_lock(F_WRLCK, cpu, byte);
    if (fcntl(file, F_OFD_GETLK, &probe) != 0 || probe.l_type == F_UNLCK) break;
  }
  return byte;
}

// Makes jobs that start together take turns. It gives up soon: a stopped process must not hold up
// the others, and all that is at stake is an overlap.
class turn {
 public:
  explicit turn(int file) : file_(file) {
    constexpr int tries = 100;
    for (int i = 0; i < tries && flock(file_, LOCK_EX | LOCK_NB) != 0; ++i) {
      if (errno != EWOULDBLOCK) break;
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  }
  ~turn() { flock(file_, LOCK_UN); }
  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;

 private:
  int file_;
};

}  // namespace

cpu_claims::cpu_claims() noexcept
    : file_(open("/sys/devices/system/cpu/online", O_RDONLY | O_CLOEXEC)) {}

cpu_claims::~cpu_claims() {
  if (file_ >= 0) close(file_);
}

layout cpu_claims::claim(const topology& machine, std::size_t workers, placement policy) {
  const turn ours(file_);
  std::vector<unsigned> jobs;
  for (const cpu& each : machine.cpus()) jobs.push_back(first_free_byte(file_, each.id));

  layout chosen = detail::machine::among_jobs(machine, workers, policy, jobs);
  for (const cpu& each : chosen.cpus()) {
    struct flock lock = byte_lock(F_RDLCK, each.id, first_free_byte(file_, each.id));
    fcntl(file_, F_OFD_SETLK, &lock);
  }
  return chosen;
}

}  // namespace lockstep::detail
