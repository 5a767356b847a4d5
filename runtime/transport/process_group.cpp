// A process group's own calls, whatever its transport.

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <numeric>
#include <string>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/process_group.hpp>

#include "transport/gateway.hpp"
#include "transport/process_access.hpp"
#include "transport/vigil.hpp"
#include "workers/fork_guard.hpp"

namespace lockstep {
namespace {

constexpr detail::collective_call process_split_call{
    .verb = "called split", .bytes = sizeof(std::int64_t), .shape = detail::pattern::all_gather};
constexpr detail::collective_call process_run_call{.verb = "started a run"};

std::vector<std::size_t> numbers_below(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

struct process_group::state final : detail::vigil {
  state(std::unique_ptr<detail::transport> wire, std::size_t size,
        const process_group_options& chosen)
      : vigil(chosen), options(chosen), gate(std::move(wire), numbers_below(size + 1)) {}

  std::string name() const { return gate.wire().name_of(gate.id()); }

  std::string describe_call() const override {
    return name() + " " + detail::describe(*call, at, count, root) +
           describe_layout(*call, desk.own);
  }

  void require_usable() const {
    if (fork.is_in_child()) [[unlikely]] {
      throw error("a process group cannot be used in the child of a fork; join one of its own");
    }
    if (has_failed) [[unlikely]] {
      const std::lock_guard lock(failure_mutex);
      throw error(failure);
    }
    if (loans > 0) [[unlikely]] {
      throw error(
          "a process group was called during a run across it; make the call on the rank or on "
          "one of its groups, or split the process group before the run");
    }
  }

  void remember_failure(std::string_view cause) {
    const std::lock_guard lock(failure_mutex);
    if (!has_failed) failure = cause;
    has_failed = true;
  }

  /// A call that ends halfway would leave the others waiting.
  template <class Step>
  auto or_fail(const detail::collective_call& made, call_site where, const Step& step) {
    call = &made;
    at = where;
    const auto give_up = [&](const std::string& cause) {
      gate.wire().fail(name() + " failed: " + cause);
      remember_failure("the process group has failed: " + cause);
    };
    try {
      return step();
    } catch (const std::exception& thrown) {
      give_up(thrown.what());
      throw;
    } catch (...) {
      give_up("an exception of unknown type");
      throw;
    }
  }

  detail::desk desk;
  process_group_options options;
  detail::gateway gate;
  detail::workspace room;
  detail::fork_guard fork;
  std::uint64_t branches = 0;

  const detail::collective_call* call = &detail::barrier_call;
  call_site at;
  std::size_t count = 0;
  std::size_t root = detail::rank_record::no_root;

  std::atomic<unsigned> loans = 0;
  std::atomic<bool> has_failed = false;
  mutable std::mutex failure_mutex;
  std::string failure;
};

process_group::process_group(std::unique_ptr<detail::transport> wire,
                             const process_group_options& options)
    : id_(wire->about().id),
      size_(wire->about().size),
      state_(std::make_unique<state>(std::move(wire), size_, options)) {}

process_group::process_group(process_group&&) noexcept = default;

process_group& process_group::operator=(process_group&& other) noexcept {
  process_group taken(std::move(other));
  std::swap(id_, taken.id_);
  std::swap(size_, taken.size_);
  std::swap(state_, taken.state_);
  return *this;
}

// A child must not leave in its parent's name.
process_group::~process_group() {
  // NOLINTNEXTLINE(bugprone-unused-return-value)
  if (state_ && state_->fork.is_in_child()) state_.release();
}

void process_group::barrier(call_site at) {
  state& own = *state_;
  own.require_usable();
  own.or_fail(detail::barrier_call, at,
              [&] { own.gate.meet(detail::barrier_call.signature, own); });
}

void process_group::submit(const detail::request& asked) {
  state& own = *state_;
  own.require_usable();
  const detail::terms agreed = detail::admit(asked, id_, size_, id_, own.desk.own);
  own.count = asked.own_count();
  own.root = asked.root;
  own.or_fail(asked.call, asked.site, [&] {
    detail::emissary alone({&own.desk, 1}, own.room, own);
    alone.owns_buffers = true;
    own.gate.collect(alone, agreed);
  });
}

process_group process_group::split(std::int64_t colour, call_site at) {
  std::vector<std::int64_t> colours(size_);
  submit({process_split_call, at, &colour, 1, colours.data(), size_});
  std::vector<std::size_t> members = numbers_below(size_);
  std::erase_if(members, [&](std::size_t id) { return colours[id] != colour; });

  state& own = *state_;
  const std::uint64_t key = own.branches + members.front();
  own.branches += size_;
  return own.or_fail(process_split_call, at, [&] {
    return process_group(own.gate.wire().branch(members, key, detail::transport::fate::shared, own),
                         own.options);
  });
}

void process_group::fail(std::string_view cause) noexcept {
  if (state_->fork.is_in_child()) return;
  try {
    const std::string message = state_->name() + " failed: " + std::string(cause);
    state_->gate.wire().fail(message);
    state_->remember_failure(message);
  } catch (const std::exception&) {
    state_->gate.wire().fail(cause);
  }
}

std::string process_group::describe_wait() const {
  return state_->describe_wait(state_->gate.wire());
}

std::uint64_t process_group::bytes_sent() const noexcept {
  return state_->gate.wire().bytes_sent();
}

std::unique_ptr<detail::transport> detail::process_access::open_run(process_group& processes) {
  process_group::state& own = *processes.state_;
  own.require_usable();
  return own.or_fail(process_run_call, {}, [&] {
    own.gate.meet(process_run_call.signature, own);
    return own.gate.wire().branch(numbers_below(processes.size()), own.branches++,
                                  transport::fate::own, own);
  });
}

detail::process_access::loan::loan(process_group* processes) noexcept
    : lent_(processes != nullptr ? processes->state_.get() : nullptr) {
  if (lent_ != nullptr) ++lent_->loans;
}

detail::process_access::loan::~loan() {
  if (lent_ != nullptr) --lent_->loans;
}

}  // namespace lockstep
