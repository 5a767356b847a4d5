#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include <lockstep/detail/collective_call.hpp>
#include <lockstep/detail/first_failure.hpp>
#include <lockstep/detail/pair_line.hpp>
#include <lockstep/detail/rank_record.hpp>
#include <lockstep/detail/request.hpp>
#include <lockstep/detail/tracing.hpp>
#include <lockstep/pending.hpp>
#include <lockstep/sparse_vector.hpp>

namespace lockstep::detail {

class cohort;
struct crew;
class team;
struct terms;

/// The bytes that a trace counts for a call.
struct traffic {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

/// From the lengths of one rank's input and output, of which a call with a root may use only one.
traffic traffic_of(pattern shape, bool is_root, std::size_t in, std::size_t out) noexcept;

/// One rank's place in one group. The quickest meetings are inline.
///
/// Those that return `bool` give false if the run has failed and the rank is unwinding already.
class membership {
 public:
  membership(std::shared_ptr<cohort> group, std::size_t seat);
  membership(membership&&) noexcept = default;
  membership& operator=(membership&&) noexcept = default;

  std::size_t id() const noexcept { return id_; }
  std::size_t size() const noexcept { return size_; }
  std::size_t rank_of(std::size_t member) const;
  team& players() const noexcept;

  /// Throws `error` unless the caller may use the group.
  bool spans_processes() const;

  void meet(const collective_call& call, call_site site) {
    const traced_call traced(*this, call);
    meet_untraced(call, site);
  }

  void sync(call_site site) {
    const traced_call traced(*this, sync_call);
    if (record_->sync_signature() != 0) {
      begin(sync_call, site);
      sync_and_deliver();
    } else {
      meet_untraced(sync_call, site);
      record_->end_superstep();
    }
  }

  template <class T, class Operation>
  T all_reduce(T value, Operation& operation, call_site site) {
    const collective_call& call = reduction_call<pattern::none, T, Operation>;
    const traced_call traced(*this, call, {sizeof(T), sizeof(T)});
    begin(call, site);
    if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
      if (pair_ != nullptr) {
        const std::uint64_t number = pair_meetings_ + 1;
        std::memcpy(&pair_->of(id_, number).value, &value, sizeof(T));
        if (!meet_as_pair(call.signature)) return value;
        const T other = load_bytes<T>(&pair_->of(1 - id_, number).value);
        return combine(operation, id_ == 0 ? value : other, id_ == 0 ? other : value);
      }
    }
    reduce_in_tree(call, reinterpret_cast<std::byte*>(&value), static_cast<void*>(&operation));
    return value;
  }

  void collect(const request& asked);

  /// A collective whose work is the caller's. Each rank shows an `offer`, and then all alternate
  /// between meeting and calling `work(round, offer_of)`, until that returns false on all. If it
  /// throws, the run fails. The group must lie in one process.
  using conference = function_ref<bool(std::size_t, function_ref<void*(std::size_t)>)>;
  void confer(const collective_call& call, call_site site, void* offer, conference work,
              traffic bytes = {});

  pending start(const request& asked);
  template <class Real>
  void add_up(sparse_vector<Real>& vector, call_site site);
  membership split(std::int64_t colour, call_site site);
  std::int64_t numa_node() const;
  void yield();

 private:
  class delegation;
  class mission;

  /// Lives for the length of a blocking call, from before its `begin`.
  class traced_call {
   public:
    traced_call(membership& place, const collective_call& call, traffic bytes = {}) {
      if (tracing::is_on()) [[unlikely]] {
        place.trace_arrival(call, bytes);
        place_ = &place;
      }
    }
    ~traced_call() {
      if (place_ != nullptr) [[unlikely]] {
        place_->trace_departure();
      }
    }
    traced_call(const traced_call&) = delete;
    traced_call& operator=(const traced_call&) = delete;

   private:
    membership* place_ = nullptr;
  };

  /// The latest call that a trace saw.
  struct call_trace {
    const collective_call* call = nullptr;
    std::uint64_t number = 0;
    std::uint64_t superstep = 0;
    tracing::ticks reading = 0;  // of the rank's stopwatch
    bool is_abandoned = false;
  };

  void trace_arrival(const collective_call& call, traffic bytes);
  void trace_departure() noexcept;

  void check_caller() const {
    if (!is_body_of(rank_) || cohort_ == nullptr || record_->is_closed()) [[unlikely]] {
      refuse_call();
    }
  }
  void begin(const collective_call& call, call_site site) {
    check_caller();
    record_->begin(call, site);
  }

  void meet_untraced(const collective_call& call, call_site site) {
    begin(call, site);
    if (pair_ != nullptr) {
      meet_as_pair(call.signature);
    } else {
      meet_in_tree(call);
    }
  }

  bool meet_as_pair(std::uint64_t signature) {
    if (failure_->has_happened()) [[unlikely]] {
      return abandon();
    }
    const std::uint64_t number = ++pair_meetings_;
    const std::uint64_t note = pair_line::note(number, signature);
    pair_->of(id_, number).note = note;
    pair_->asleep().wake_all();
    const auto& other = pair_->of(1 - id_, number).note;
    return glance([&] { return other == note; }, crowd_) || await_pair(note);
  }
  bool await_pair(std::uint64_t note);
  void meet_in_tree(const collective_call& call);
  void reduce_in_tree(const collective_call& call, std::byte* value, void* operation);
  void sync_and_deliver();

  void collect_as_pair(const terms& agreed, std::size_t own_bytes, std::size_t turn);
  bool may_begin();
  template <class Lead>
  bool attend(std::uint64_t signature, const Lead& lead);
  template <class Step>
  bool or_fail(const Step& step);
  bool abandon();
  [[noreturn]] void refuse_call() const;

  std::shared_ptr<cohort> cohort_;
  crew* crew_;
  const first_failure* failure_;
  rank_record* record_;
  pair_line* pair_;  // if the group is two ranks on two workers of one process
  std::uint64_t pair_meetings_ = 0;
  std::size_t id_;
  std::size_t size_;
  std::size_t rank_;  // its id in the whole run
  std::size_t seat_;  // its index among the group's ranks in this process
  crowding crowd_;
  call_trace traced_;
};

}  // namespace lockstep::detail
