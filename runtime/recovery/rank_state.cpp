// Cuts among ranks. A process's first rank speaks for its shared state, and each rank copies its
// own state and a slice of the shared. A cut that takes no snapshot is one meeting.

#include <lockstep/operations.hpp>
#include <lockstep/recovery.hpp>

#include "rank/team.hpp"
#include "recovery/keeper.hpp"
#include "recovery/saved_mail.hpp"

namespace lockstep {
namespace {

constexpr detail::collective_call start_call{.verb = "called start"};
constexpr detail::collective_call cut_call{.verb = "called cut"};

detail::post_office& office_of(rank& self) { return detail::team::place_of(self).players().post(); }

bool is_first_on_worker(rank& self) {
  const detail::post_office& post = office_of(self);
  return self.id() == 0 || post.worker_of(self.id() - 1) != post.worker_of(self.id());
}

void copy_own_slice(const detail::copy_list& copies, std::size_t rank, range neighbours) noexcept {
  const std::size_t slice = rank - neighbours.start();
  copies.run(slice, slice + 1, neighbours.size());
}

}  // namespace

void rank_state::require_clean_cut() const {
  const auto refuse = [&](const char* why) {
    throw checkpoint_error("rank " + std::to_string(self_.id()) + why);
  };
  if (!has_started_) refuse(" called `cut` before `start`");
  const detail::post_office& post = office_of(self_);
  if (post.signature_of(self_.id()) != holdings_) {
    refuse(
        " holds other mailboxes or arrays at a cut than it did at `start`; make those that "
        "live across a cut before `start`");
  }
  if (post.has_gets(self_.id())) {
    refuse(" came to a cut while a `get` was under way, which cannot be restored; `sync` first");
  }
}

void rank_state::require_nothing_kept() const {
  if (items_.empty() && office_of(self_).signature_of(self_.id()) == 0) return;
  throw checkpoint_error("rank " + std::to_string(self_.id()) +
                         " is a spare, which can keep no state, mailboxes or arrays of its own");
}

std::uint64_t rank_state::start(call_site at) {
  const std::size_t id = self_.id();
  detail::membership& place = detail::team::place_of(self_);
  detail::post_office& post = office_of(self_);
  if (has_started_) throw checkpoint_error("rank " + std::to_string(id) + " called `start` twice");
  const bool is_kept = !shared_.is_spare(id);
  if (!is_kept) require_nothing_kept();
  keep(
      "mailboxes and distributed arrays",
      [this, &post, id](state_writer& out) { save_mail(post, id, shared_.board.unsent[id], out); },
      [&post, id](state_reader& in) { load_mail(post, id, in); });
  has_started_ = true;
  holdings_ = post.signature_of(id);
  neighbours_ = shared_.own_ranks();
  require_clean_cut();
  step_ = shared_.step();
  if (leads()) shared_.make_room_for_ranks();
  place.meet(start_call, at);
  if (!shared_.processes.is_alone()) speakers_ = self_.split(leads() ? 0 : 1, at);

  detail::copy_list own;
  if (is_kept && shared_.takes_snapshots()) {
    if (step_ == 0) reserve(items_, shared_.latest().ranks[id], own);
    // Only once: after a rollback, the writer may still be reading the snapshot that was given up.
    detail::snapshot::part& next = shared_.next().ranks[id];
    if (shared_.options.retries > 0 && next.empty()) reserve(items_, next, own);
  }
  own.run_all();
  own.clear();
  if (step_ == 0) return 0;

  // The shared state is put back again, in case the body has initialised it on its way here.
  if (leads()) shared_.begin_restoring();
  if (is_first_on_worker(self_)) post.forget_unsent(post.worker_of(id));
  place.meet(start_call, at);
  copy_own_slice(shared_.copies, id, neighbours_);
  if (is_kept) restore(items_, shared_.latest().ranks[id], own);
  own.run_all();
  place.meet(start_call, at);
  if (leads()) shared_.end_restoring();
  place.meet(start_call, at);
  if (is_kept) load(items_, shared_.latest().ranks[id]);
  place.meet(start_call, at);
  return step_;
}

bool rank_state::cut(call_site at) {
  using verdict = detail::keeper::verdict;
  require_clean_cut();

  verdict agreed;
  if (speakers_) {
    agreed = verdict::of(self_.all_reduce(leads() ? shared_.propose().bits() : 0U, bit_or, at));
  } else {
    // A slow rank may still be reading the last step's verdict, but not the one before that. It is
    // written only when it changes, so that it stays in every cache.
    verdict& posted = shared_.board.verdicts[step_++ % 2];
    if (leads()) {
      if (const verdict own = shared_.judge(shared_.processes); posted != own) posted = own;
    }
    detail::team::place_of(self_).meet(cut_call, at);
    agreed = posted;
  }

  if (agreed.takes_snapshot) take_snapshot(at);
  if (leads()) {
    shared_.settle(agreed);
    shared_.end_step();
  }
  return !agreed.stops;
}

void rank_state::take_snapshot(call_site at) {
  const std::size_t id = self_.id();
  detail::membership& place = detail::team::place_of(self_);
  detail::post_office& post = office_of(self_);
  if (leads()) shared_.begin_snapshot();
  if (is_first_on_worker(self_)) sort_unsent(post, post.worker_of(id), shared_.board.unsent);
  place.meet(cut_call, at);
  copy_own_slice(shared_.copies, id, neighbours_);
  detail::copy_list own;
  if (!shared_.is_spare(id)) capture(items_, shared_.next().ranks[id], own);
  own.run_all();
  place.meet(cut_call, at);
  if (!speakers_) return;

  if (leads()) {
    detail::council all(*speakers_);
    shared_.pool_snapshot(all);
  }
  place.meet(cut_call, at);
}

}  // namespace lockstep
