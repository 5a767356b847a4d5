#include "workers/pool.hpp"

#include <algorithm>
#include <mutex>
#include <system_error>

#include <pthread.h>

#include <lockstep/error.hpp>

#include "trace/stint.hpp"
#include "workers/scoped_value.hpp"

namespace lockstep::detail {
namespace {

// Long enough to bridge the serial code between two loops, as coming back from oneTBB takes a
// microsecond or two; short, because a spinning helper does not see a user's oneTBB tasks.
constexpr auto attention_span = std::chrono::microseconds(30);

constexpr std::uint64_t news_per_serial = 2;

struct affiliation {
  const pool* workers = nullptr;
  std::size_t index = 0;
  bool may_queue = true;
  bool is_nested = false;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local affiliation this_member;

crowding crowding_in(const layout& places) {
  const topology& machine = places.machine();
  if (!machine.is_this_machine()) return crowding_of(places.workers());
  return crowding_of(places.workers(), machine.cpus().size(), machine.quota());
}

}  // namespace

pool::pool(const runtime_options& options)
    : pins_(options),
      crowd_(crowding_in(places())),
      desks_(places().workers()),
      arena_(static_cast<int>(size()), /*reserved_for_masters=*/static_cast<unsigned>(size())),
      parking_(size()),
      dog_(options.stall) {
  arena_.initialize();
  try {
    start_helpers();
    // Once all have answered, `unpinned_reason` is known.
    call(length::long_lasting, [this](access) { on_every_worker([](std::size_t) {}); });
  } catch (...) {
    stop();
    throw;
  }
}

void pool::start_helpers() {
  helpers_.reserve(size() - 1);
  for (std::size_t worker = 1; worker < size(); ++worker) {
    try {
      helpers_.emplace_back([this, worker] {
        pthread_setname_np(pthread_self(), ("lockstep-" + std::to_string(worker)).c_str());
        std::optional<scoped_pin> pin;
        pins_.pin_helper(pin, worker);
        this_member = {this, worker, false};
        this_thread.in_task = true;
        arena_.execute([&] { help(worker); });
      });
    } catch (const std::system_error& refusal) {
      throw error("cannot start worker " + std::to_string(worker) + " of " +
                  std::to_string(size()) + " (" + refusal.code().message() +
                  "); ask for fewer, or raise the limit on threads or memory");
    }
  }
}

void pool::stop() noexcept {
  if (helpers_.empty()) return;
  announce(order::go_home);
  for (std::thread& helper : helpers_) helper.join();
  helpers_.clear();
}

bool pool::has_order_for(std::size_t worker) const noexcept {
  return news_ != desks_[worker].last_order;
}

bool pool::is_wanted(std::size_t worker) const noexcept {
  const errand* const work = errand_;
  return (work != nullptr && work->has_work_for(worker)) || has_order_for(worker);
}

void pool::recall_wanted(std::size_t caller) noexcept {
  parking_.recall_helpers(caller, [this](std::size_t worker) { return is_wanted(worker); });
}

void pool::help(std::size_t worker) {
  while (true) {
    // Those who are back recall the rest, so a sleeping machine wakes in a few doublings.
    if (idle_until(worker, [&] { return is_wanted(worker); })) recall_wanted(worker);
    if (!has_order_for(worker)) {
      errand_.load()->join(worker);
      continue;
    }
    const std::uint64_t news = news_;
    if (static_cast<order>(news % news_per_serial) == order::go_home) return;
    duty_(worker);
    desks_[worker].last_order = news;
    wake_leader();
  }
}

// Returns whether the worker had to park. After a recall it spins again, even if its work has been
// stolen meanwhile, as more is likely to follow.
bool pool::idle_until(std::size_t worker, function_ref<bool()> ready) {
  for (bool has_parked = false;; has_parked = true) {
    bool is_ready = ready();
    if (!is_ready && crowd_ == crowding::none) {
      spin_for([&] { return (is_ready = ready()) || calls_for_tasks_ != 0; }, attention_span);
    }
    if (is_ready) return has_parked;
    parking_.park(worker, ready);
  }
}

void pool::announce(order what) noexcept {
  serial_ += news_per_serial;
  news_ = serial_ + static_cast<std::uint64_t>(what);
  recall_wanted(0);
}

void pool::offer() noexcept {
  // The errand's work may have come by a release store, which the reads below could overtake. With
  // the fence, a helper that is parking now is either found, or sees the work when it looks again.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  recall_wanted(0);
}

void pool::on_every_worker(function_ref<void(std::size_t)> body) {
  const auto taken = take_helpers();
  duty_ = body;
  announce(order::do_duty);
  const std::uint64_t duty = news_;
  body(0);
  std::size_t next = 1;
  await([&] {
    while (next < size() && desks_[next].last_order == duty) ++next;
    return next == size();
  });
}

void pool::call(length expected, function_ref<void(access)> body) {
  if (fork_.is_in_child()) {
    throw error(
        "this runtime was made before a fork(), and its workers exist only in the parent; make a "
        "new runtime in the child");
  }
  const scoped_value in_task(this_thread.in_task, true);
  if (this_member.workers == this) {
    const scoped_value nested(this_member.is_nested, true);
    return body(access::nested);
  }

  std::unique_lock turn(calls_, std::defer_lock);
  if (this_member.may_queue) {
    turn.lock();
  } else if (!turn.try_lock()) {
    return body(access::shut_out);
  }
  std::optional<scoped_pin> pin;
  pins_.pin_caller(pin, expected == length::long_lasting);
  const scoped_value member(this_member, {this, 0, false});
  const scoped_value untagged(tracing::current_tag, {});  // it may be in another runtime's task
  arena_.execute([&] { body(access::outermost); });
}

void pool::as_outsider(function_ref<void()> body) {
  std::optional<scoped_pin> pin;
  pins_.let_roam(pin);
  const scoped_value member(this_member, {nullptr, 0, false});
  body();
}

void pool::beside_workers(function_ref<void()> body) {
  std::optional<scoped_pin> pin;
  pins_.keep_aside(pin);
  const scoped_value member(this_member, {nullptr, 0, false});
  body();
}

std::optional<std::size_t> pool::this_worker() const noexcept {
  if (this_member.workers != this) return std::nullopt;
  return this_member.index;
}

bool pool::is_nested() const noexcept { return this_member.is_nested; }

// Relaxed: each count has one writer, and the watchdog only looks for a change.
void pool::beat() noexcept {
  if (this_member.workers != this) return;
  std::atomic<std::uint64_t>& count = desks_[this_member.index].beats;
  count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

std::uint64_t pool::beats() const noexcept {
  std::uint64_t total = 0;
  for (const desk& each : desks_) total += each.beats;
  return total;
}

}  // namespace lockstep::detail
