// Cuts among ranks. Rank 0 speaks for the shared state, and each rank copies its own state and a
// slice of the shared. A cut that takes no snapshot is one meeting, and any other is three.

#include <lockstep/recovery.hpp>

#include "rank/team.hpp"
#include "recovery/keeper.hpp"
#include "recovery/saved_mail.hpp"

namespace lockstep {
namespace {

constexpr detail::collective_call start_call{.verb = "called start"};
constexpr detail::collective_call checkpoint_call{.verb = "called checkpoint"};

detail::post_office& office_of(rank& self) { return detail::team::place_of(self).players().post(); }

bool is_first_on_worker(rank& self) {
  const detail::post_office& post = office_of(self);
  return self.id() == 0 || post.worker_of(self.id() - 1) != post.worker_of(self.id());
}

}  // namespace

void rank_state::require_clean_cut() const {
  const auto refuse = [&](const char* why) {
    throw checkpoint_error("rank " + std::to_string(self_.id()) + why);
  };
  if (!has_started) refuse(" called `checkpoint` before `start`");
  const detail::post_office& post = office_of(self_);
  if (post.signature_of(self_.id()) != holdings_) {
    refuse(
        " holds other mailboxes or arrays at a checkpoint than it did at `start`; make those that "
        "live across a checkpoint before `start`");
  }
  if (post.has_gets(self_.id())) {
    refuse(" came to a cut while a `get` was under way, which cannot be restored; `sync` first");
  }
}

std::uint64_t rank_state::start(site at) {
  const std::size_t id = self_.id();
  detail::membership& place = detail::team::place_of(self_);
  detail::post_office& post = office_of(self_);
  if (has_started) throw checkpoint_error("rank " + std::to_string(id) + " called `start` twice");
  keep(
      "mailboxes and distributed arrays",
      [this, &post, id](state_writer& out) { save_mail(post, id, shared_.board.unsent[id], out); },
      [&post, id](state_reader& in) { load_mail(post, id, in); });
  has_started = true;
  holdings_ = post.signature_of(id);
  require_clean_cut();
  step_ = shared_.step();
  if (id == 0) shared_.make_room_for(self_.size());
  place.meet(start_call, at);

  detail::copy_list own;
  if (shared_.takes_snapshots()) {
    if (step_ == 0) reserve(items, shared_.latest().ranks[id], own);
    if (shared_.options.retries > 0) reserve(items, shared_.next().ranks[id], own);
  }
  own.run_all();
  own.clear();
  if (step_ == 0) return 0;

  // The shared state is put back again, in case the body has initialised it on its way here.
  if (id == 0) shared_.begin_restoring();
  if (is_first_on_worker(self_)) post.forget_unsent(post.worker_of(id));
  place.meet(start_call, at);
  shared_.copies.run(id, id + 1, self_.size());
  restore(items, shared_.latest().ranks[id], own);
  own.run_all();
  place.meet(start_call, at);
  if (id == 0) shared_.end_restoring();
  place.meet(start_call, at);
  load(items, shared_.latest().ranks[id]);
  place.meet(start_call, at);
  return step_;
}

bool rank_state::checkpoint(site at) {
  const std::size_t id = self_.id();
  detail::membership& place = detail::team::place_of(self_);
  require_clean_cut();

  // A slow rank may still be reading the last step's verdict, but not the one before that. It is
  // written only when it changes, so that it stays in every cache.
  detail::keeper::verdict& posted = shared_.board.verdicts[step_++ % 2];
  if (id == 0 && posted != shared_.judge()) posted = shared_.judge();
  place.meet(checkpoint_call, at);
  const detail::keeper::verdict verdict = posted;

  if (verdict.takes_snapshot) {
    detail::post_office& post = office_of(self_);
    if (id == 0) shared_.begin_snapshot();
    if (is_first_on_worker(self_)) sort_unsent(post, post.worker_of(id), shared_.board.unsent);
    place.meet(checkpoint_call, at);
    shared_.copies.run(id, id + 1, self_.size());
    detail::copy_list own;
    capture(items, shared_.next().ranks[id], own);
    own.run_all();
    place.meet(checkpoint_call, at);
  }
  if (id == 0) shared_.end_step();
  return !verdict.stops;
}

}  // namespace lockstep
