// The calls of a group that spans processes.
//
// The crews meet in their tree as ever. For a short call, the last to arrive talks to the other
// processes before it lets anyone go, so there is only that one meeting. For a long one, every
// crew's leader is an emissary of the gateway, and they share the work on the buffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "rank/attendance.hpp"
#include "rank/sentry.hpp"

namespace lockstep::detail {

/// The leading rank's view of such a group, for the length of one call.
class membership::mission final : private sentry, private emissary {
 public:
  /// These are for every rank, once it has begun the call.
  static void barrier(membership& self, std::uint64_t signature);
  static void all_reduce(membership& self, const collective_call& call, std::byte* value,
                         void* operation);
  static void collect(membership& self, const terms& agreed);
  template <class Real>
  static void add_up(membership& self, std::uint64_t signature);

  /// The rest is for a crew's leader, and returns false if the run has failed.
  static bool carry_mail(membership& leader, std::uint64_t signature, post_office::round carried);

  mission(membership& leader, std::uint64_t signature) noexcept;
  ~mission() override { note_latecomer(); }

  /// Meets the other crews. The last to arrive calls `talk` before any of them goes on.
  bool meet_and(function_ref<bool(lookout&)> talk);
  bool reach_out(function_ref<void()> work) override;

 private:
  template <class Real>
  class sparse_sum;

  bool carry_out(const terms& agreed);
  bool meet() override;
  std::string describe_call() const override;
  template <class Talk>
  bool heeding(const Talk& talk);
  void note_latecomer() noexcept;

  cohort& group() const noexcept { return *leader_.cohort_; }
  gateway& gate() const noexcept { return *group().abroad->gate; }

  membership& leader_;
  std::uint64_t signature_;
};

}  // namespace lockstep::detail
