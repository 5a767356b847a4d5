// How processes find each other. Each opens the file that has the group's name, and enters its
// lobby alone, holding the door's lock. The last to sit down unlinks the file, as does whoever
// refuses the group. So the file outlives its processes only if all are killed while they join, and
// then nobody holds a lock on it, which is how the next to join any group knows to remove it.

#include <bit>
#include <filesystem>
#include <sstream>
#include <system_error>
#include <thread>
#include <vector>

#include <unistd.h>

#include <lockstep/error.hpp>
#include <lockstep/version.hpp>

#include "cluster/shared_memory/tenant.hpp"
#include "os/limits.hpp"
#include "sync/stall_reporter.hpp"
#include "topology/affinity.hpp"

namespace lockstep::detail::shm {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view folder = "/dev/shm/";
constexpr std::size_t longest_name = 200;

std::string own_prefix() { return "lockstep-" + std::to_string(geteuid()) + "-"; }

std::string own_version() {
  return std::string(version()) + " (protocol " + std::to_string(protocol) + ")";
}

void check_arguments(std::string_view name, std::size_t id, std::size_t size,
                     std::chrono::duration<double> join_timeout) {
  const auto is_unfit = [](unsigned char letter) { return letter == '/' || letter < ' '; };
  if (name.empty() || name.size() > longest_name || std::ranges::any_of(name, is_unfit)) {
    throw error("a process group's name must have 1 to " + std::to_string(longest_name) +
                " bytes, with no slash or control character");
  }
  if (size == 0 || size > most_processes) {
    throw error("a process group has 1 to " + std::to_string(most_processes) + " processes, not " +
                std::to_string(size));
  }
  if (id >= size) {
    throw error("a process group of size " + std::to_string(size) + " has the ids 0 to " +
                std::to_string(size - 1) + ", not " + std::to_string(id));
  }
  if (!(join_timeout.count() > 0)) throw error("join_timeout must be more than zero seconds");
}

// It polls, because the kernel's wait for a lock has no deadline, and a holder may be stopped.
class door {
 public:
  door(shared_file& file, deadline until) : file_(file), is_held_(file.try_lock(door_lock)) {
    for (auto pause = 50us; !is_held_ && clock::now() < until;
         pause = std::min(2 * pause, 5000us)) {
      std::this_thread::sleep_for(pause);
      is_held_ = file.try_lock(door_lock);
    }
  }
  ~door() {
    if (is_held_) file_.unlock(door_lock);
  }
  door(const door&) = delete;
  door& operator=(const door&) = delete;

  bool is_held() const noexcept { return is_held_; }

 private:
  shared_file& file_;
  bool is_held_;
};

bool is_anyone_seated(const shared_file& file) {
  constexpr std::size_t any_versions_seats = std::size_t{1} << 30;
  return file.is_any_locked(seat_lock(0), any_versions_seats);
}

void remove_leftovers() {
  const std::string prefix = own_prefix();
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    if (!entry->path().filename().native().starts_with(prefix)) continue;
    try {
      const auto file = shared_file::open(entry->path(), /*may_create=*/false);
      if (!file || is_anyone_seated(*file)) continue;
      if (const door way(*file, {}); way.is_held() && !is_anyone_seated(*file)) file->unlink();
    } catch (const error&) {
      continue;  // It is not ours, and is in nobody's way unless they ask for its name.
    }
  }
}

// Processes that are each pinned to a CPU of their own are not crowded, so their masks are united.
void add_own_cpus(lobby& shared) {
  const cpu_set own = inherited_mask();
  for (unsigned word = 0; word < shared.cpus.size(); ++word) {
    shared.cpus[word] |= hwloc_bitmap_to_ith_ulong(own.get(), word);
  }
}

crowding crowding_in(const lobby& shared) {
  std::size_t cpus = 0;
  for (const std::uint64_t word : shared.cpus)
    cpus += static_cast<std::size_t>(std::popcount(word));
  return crowding_of(shared.size, cpus, support::cpu_quota());
}

}  // namespace

tenant::tenant(std::string_view name, std::size_t id, std::size_t size,
               std::chrono::duration<double> join_timeout)
    : name_(name), id_(id), size_(size), join_timeout_(join_timeout) {
  check_arguments(name, id, size, join_timeout);
  join_by_ = deadline_after(join_timeout);
  remove_leftovers();
  do {
    file_ = shared_file::open(std::string(folder) + own_prefix() + name_, /*may_create=*/true);
  } while (!try_to_enter());
}

std::string tenant::about_joining(const std::string& trouble) const {
  return "cannot form the process group \"" + name_ + "\": " + trouble;
}

// False if the name has passed, or must pass, to a new file.
bool tenant::try_to_enter() {
  const door way(*file_, join_by_);
  if (!way.is_held()) {
    throw error(about_joining("another process is stuck halfway through joining; is it stopped?"));
  }
  if (!file_->is_linked()) return false;

  lobby_ = reinterpret_cast<lobby*>(file_->map(0, lobby_bytes));
  const bool is_first = file_->size() == 0;
  if (!is_first && is_abandoned()) {
    file_->unlink();
    return false;
  }
  try {
    if (is_first) {
      file_->reserve(0, sizeof(lobby));
      lobby_->head.version.write(own_version());
      lobby_->size = size_;
    }
    sit_down();
  } catch (const error& trouble) {
    const std::string cause = about_joining(trouble.what());
    file_->unlink();
    if (!is_first) refuse(cause);
    throw error(cause);
  }
  return true;
}

// Survivors of a kill find out for themselves. A newcomer may be of the next run, and starts anew.
bool tenant::is_abandoned() const {
  if (!is_anyone_seated(*file_) || lobby_->head.reached != stage::gathering) return true;
  return lobby_->head.version.read() == own_version() && find_dead(lobby_->size).has_value();
}

void tenant::sit_down() {
  const std::string self =
      "process " + std::to_string(id_) + " (pid " + std::to_string(getpid()) + ")";
  if (const std::string theirs = lobby_->head.version.read(); theirs != own_version()) {
    throw error(self + " has Lockstep " + own_version() + ", but those before it have " + theirs +
                "; use one version for all");
  }
  if (lobby_->size != size_) {
    throw error(self + " gave the size " + std::to_string(size_) + ", but those before it gave " +
                std::to_string(lobby_->size) + "; give all one size, and each job its own name");
  }
  reserve(0, id_, 0, sizeof(directory));
  reserve(storey_of_port(0), id_, 0, port_bytes);
  add_own_cpus(*lobby_);

  seat& own = lobby_->seats[id_];
  if (own.state != presence::awaited || !file_->try_lock(seat_lock(id_))) {
    throw error("two processes have the id " + std::to_string(id_) + " (pids " +
                std::to_string(own.pid) + " and " + std::to_string(getpid()) +
                "); give each its own id, and each job its own name");
  }
  own.pid = getpid();
  own.state = presence::seated;
  if (++lobby_->seated < size_) return;

  // In this order, so that whoever has joined may use the name again at once.
  file_->unlink();
  stage expected = stage::gathering;
  lobby_->head.reached.compare_exchange_strong(expected, stage::complete);
  lobby_->head.bell.ring();
}

// False if it is too late.
bool tenant::refuse(std::string_view cause) noexcept {
  preamble& head = lobby_->head;
  stage expected = stage::gathering;
  if (!head.reached.compare_exchange_strong(expected, stage::refusing)) {
    return expected != stage::complete;
  }
  head.refusal.write(cause);
  head.reached = stage::refused;
  head.bell.ring();
  return true;
}

void tenant::check_on_others() {
  call_roll();
  std::string trouble;
  if (const auto dead = first_dead()) {
    trouble = name_of(*dead) + " died before all had joined";
  } else if (clock::now() >= join_by_) {
    std::vector<std::size_t> absent;
    for (std::size_t process = 0; process < size_; ++process) {
      if (presence_of(process) == presence::awaited) absent.push_back(process);
    }
    if (absent.empty()) return;
    std::ostringstream text;
    text << name_indexes("id", absent) << " did not join within " << join_timeout_.count()
         << " s; all must give the same name, as one user with one /dev/shm, or raise join_timeout";
    trouble = text.str();
  } else {
    return;
  }
  const std::string cause = about_joining(trouble);
  if (refuse(cause)) throw error(cause);
}

void tenant::await_others(look_function look) {
  preamble& head = lobby_->head;
  const auto is_decided = [&] {
    const stage now = head.reached;
    return now == stage::complete || now == stage::refused;
  };
  try {
    head.bell.await(is_decided, crowd_, [&](std::chrono::nanoseconds waited) {
      check_on_others();
      return look(waited);
    });
    if (head.reached == stage::refused) throw error(head.refusal.read());
  } catch (...) {
    refuse(about_joining(name_of(id_) + " gave up waiting for the others"));
    if (const door way(*file_, clock::now() + 200ms); way.is_held()) file_->unlink();
    throw;
  }
  crowd_ = crowding_in(*lobby_);
}

}  // namespace lockstep::detail::shm
