#include "cluster/mpi/library.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <lockstep/detail/wait.hpp>
#include <lockstep/error.hpp>

#include "sync/stall_reporter.hpp"
#include "workers/fork_guard.hpp"

namespace lockstep::detail::mpi {
namespace {

using namespace std::chrono_literals;

struct library {
  std::mutex turn;
  bool is_open = false;
  fork_guard origin;
  std::vector<std::shared_ptr<tenant>> tenants;
  std::vector<std::shared_ptr<void>> abandoned;
};

/// Never destroyed, since MPI may be finalised at any point of the exit.
library& the_library() {
  static library& only = *new library;
  return only;
}

bool wind_up_tenants() {
  auto& tenants = the_library().tenants;
  std::erase_if(tenants, [](const auto& each) { return each->wind_up(); });
  return tenants.empty();
}

/// Every letter must have been received before MPI is finalised. Says whether they were in time.
bool clear_tenants(clock::duration limit) noexcept {
  try {
    const stall_reporter reporter({});
    deadline report_at = reporter.due();
    const deadline give_up_at = deadline_after(limit);
    bool is_clear = false;
    const auto has_ended = [&] {
      const auto turn = take_turn();
      for (const auto& each : the_library().tenants) each->close();
      is_clear = wind_up_tenants();
      return is_clear || clock::now() >= give_up_at;
    };
    poll_until(has_ended, [&](std::chrono::nanoseconds) -> std::chrono::nanoseconds {
      if (clock::now() >= report_at) {
        reporter.report(
            {"this process has finished, and waits for the others to finalise MPI", {}});
        report_at = never;
      }
      return 1s;
    });
    return is_clear;
  } catch (...) {
    return false;
  }
}

/// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
int before_finalize(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*extra*/) {
  clear_tenants(clock::duration::max());
  return MPI_SUCCESS;
}

/// A process that exits with a failure does not wait long for others that may be stuck or cut off.
/// Leaving without MPI_Finalize has the launcher end them.
void finalize_at_exit(int status, void* /*extra*/) {
  constexpr clock::duration patience_after_failure = 5s;
  int is_finalized = 0;
  if (the_library().origin.is_in_child()) return;
  MPI_Finalized(&is_finalized);
  if (is_finalized != 0) return;
  const bool may_wait = status == 0;
  if (const auto turn = take_turn(); !may_wait && !the_library().abandoned.empty()) return;
  if (clear_tenants(may_wait ? clock::duration::max() : patience_after_failure)) MPI_Finalize();
}

void require_thread_level() {
  int level = MPI_THREAD_SINGLE;
  check(MPI_Query_thread(&level));
  if (level >= MPI_THREAD_SERIALIZED) return;
  throw error(std::string("MPI runs at ") +
              (level == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED") +
              ", but ranks call it from several threads; ask MPI_Init_thread for "
              "MPI_THREAD_SERIALIZED or more, or leave initialising to lockstep::mpi::join");
}

}  // namespace

std::unique_lock<std::mutex> take_turn() { return std::unique_lock(the_library().turn); }

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> words = {};
  int length = 0;
  MPI_Error_string(code, words.data(), &length);
  throw error(std::string("MPI failed: ") + words.data());
}

void poll_until(function_ref<bool()> ready,
                function_ref<std::chrono::nanoseconds(std::chrono::nanoseconds)> look) {
  using std::chrono::nanoseconds;
  constexpr nanoseconds unwatched = 10us;
  // Transfers stand still during a nap, and a yield may lose a time slice.
  constexpr nanoseconds spinning = 100us;  // a handshake over Ethernet
  constexpr nanoseconds yielding = 5ms;    // a long letter's way over a slow one
  constexpr int wait_per_nap = 32;
  const deadline start = clock::now();
  while (!ready()) {
    const nanoseconds waited = clock::now() - start;
    if (waited < unwatched && !this_thread.has_fibers) continue;
    const nanoseconds allowed = look(waited);
    if (allowed <= 0ns || waited < spinning) continue;
    if (waited < yielding) {
      std::this_thread::yield();
    } else {
      if (ready()) return;  // MPI reports what one call has moved only in the next
      std::this_thread::sleep_for(std::min<nanoseconds>({allowed, waited / wait_per_nap, 1ms}));
    }
  }
}

void open_library() {
  library& self = the_library();
  if (self.origin.is_in_child()) throw error("the child of a fork() cannot use its parent's MPI");
  const auto turn = take_turn();
  int is_so = 0;
  check(MPI_Finalized(&is_so));
  if (is_so != 0) throw error("MPI has been finalised, and cannot start again");
  if (self.is_open) {
    wind_up_tenants();
    return;
  }

  check(MPI_Initialized(&is_so));
  if (is_so == 0) {
    // With the turn, more would only add MPI's own locks to every call.
    int level = MPI_THREAD_SINGLE;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level));
    on_exit(finalize_at_exit, nullptr);
  }
  require_thread_level();
  int key = MPI_KEYVAL_INVALID;
  check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, before_finalize, &key, nullptr));
  check(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
  check(MPI_Comm_free_keyval(&key));
  self.is_open = true;
}

void admit(std::shared_ptr<tenant> newcomer) {
  the_library().tenants.push_back(std::move(newcomer));
}

void abandon(std::shared_ptr<void> memory) { the_library().abandoned.push_back(std::move(memory)); }

}  // namespace lockstep::detail::mpi
