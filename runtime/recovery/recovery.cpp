// The public calls of `recovery`, and the loops that it drives.

#include <algorithm>
#include <charconv>
#include <string>
#include <utility>

#include <lockstep/recovery.hpp>

#include "recovery/checkpoint_file.hpp"
#include "recovery/keeper.hpp"

namespace lockstep {
namespace {

/// Calls `attempt`, which says whether it converged, until it returns without failing.
recovery::outcome persevere(detail::keeper& books, function_ref<bool()> attempt) {
  while (true) {
    try {
      const bool converged = attempt();
      books.finish();
      return {books.step(), converged, books.has_stopped()};
    } catch (...) {
      books.roll_back();
    }
  }
}

void require_within(std::uint64_t step, std::uint64_t max_steps) {
  if (step <= max_steps) return;
  throw checkpoint_error("the checkpoint is of step " + std::to_string(step) +
                         ", which is past this run's last, " + std::to_string(max_steps) +
                         "; allow more steps, or choose another folder");
}

detail::council council_of(group& speakers, const detail::keeper& books) {
  if (speakers.size() != books.processes.size() || speakers.id() != books.processes.id()) {
    throw checkpoint_error("a cut inside a run takes a group with one rank of each process");
  }
  return detail::council(speakers);
}

template <class Real>
std::string shortest_text_of(Real value) {
  char digits[64];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

}  // namespace

void kept_state::add(std::string name, detail::kept_item item) {
  if (name.size() > detail::longest_checkpoint_text) {
    throw checkpoint_error("a name of kept state has at most " +
                           std::to_string(detail::longest_checkpoint_text) + " bytes");
  }
  const auto refuse = [&](const char* why) { throw checkpoint_error('"' + name + "\" " + why); };
  if (has_started_) refuse("was registered after `start`; register all state before it");
  if (std::ranges::count(items_, name, &detail::kept_item::name) > 0) refuse("is kept twice");
  if (!item.bytes && !(item.save && item.load)) refuse("needs both a save and a load function");
  item.name = std::move(name);
  items_.push_back(std::move(item));
}

recovery::recovery(runtime& rt, recovery_options options)
    : keeper_(std::make_unique<detail::keeper>(rt, std::move(options), items_)) {}

// A forked child has no writer to wait for, and the folder is its parent's to give up.
recovery::~recovery() {
  if (keeper_->fork.is_in_child()) [[maybe_unused]]
    const auto* const left = keeper_.release();
}

std::string recovery::shortest_text(float value) { return shortest_text_of(value); }
std::string recovery::shortest_text(double value) { return shortest_text_of(value); }
std::string recovery::shortest_text(long double value) { return shortest_text_of(value); }

void recovery::add_setting(std::string name, std::string value) {
  keeper_->add_setting(std::move(name), std::move(value));
}

void recovery::add_input(std::string name, std::span<const std::byte> bytes) {
  constexpr std::size_t block = std::size_t{1} << 20;
  // Only a checkpoint on disk or another process can have had another input.
  const bool is_compared = !options().folder.empty() || !keeper_->processes.is_alone();
  std::vector<std::uint64_t> sums(is_compared ? bytes.size() / block + 1 : 0);
  keeper_->rt.for_each(sums.size(), [&](range chunk) {
    for (const std::size_t i : chunk) {
      const auto rest = bytes.subspan(i * block);
      sums[i] = detail::checksum_of(rest.first(std::min(block, rest.size())));
    }
  });
  char digits[16];
  const std::uint64_t whole = detail::checksum_of(std::as_bytes(std::span(sums)));
  add_setting(std::move(name),
              std::to_string(bytes.size()) + " bytes with the checksum " +
                  std::string(digits, std::to_chars(digits, std::end(digits), whole, 16).ptr));
}

std::uint64_t recovery::start() {
  has_started_ = true;
  keeper_->start(0, 0);
  return step();
}

bool recovery::cut() { return keeper_->cut(keeper_->processes); }
bool recovery::is_due() { return keeper_->judge(keeper_->processes).takes_snapshot; }

bool recovery::cut(group& speakers) {
  detail::council all = council_of(speakers, *keeper_);
  return keeper_->cut(all);
}

bool recovery::is_due(group& speakers) {
  detail::council all = council_of(speakers, *keeper_);
  return keeper_->judge(all).takes_snapshot;
}

void recovery::together(function_ref<void()> work) { keeper_->processes.together(work); }
void recovery::request_stop() noexcept { keeper_->is_asked_to_stop = true; }
void recovery::finish() { keeper_->finish(); }

std::uint64_t recovery::roll_back() {
  keeper_->roll_back();
  return step();
}

std::uint64_t recovery::step() const noexcept { return keeper_->step(); }
bool recovery::has_stopped() const noexcept { return keeper_->has_stopped(); }
const recovery_options& recovery::options() const noexcept { return keeper_->options; }

// No cut follows the last step. So a resumed run makes at least one, and whatever that leaves
// outside the registered state, such as a node's value, is as an undisturbed run leaves it.
recovery::outcome recovery::repeat(function_ref<bool()> advance, std::uint64_t max_steps) {
  require_within(start(), max_steps);
  return persevere(*keeper_, [&] {
    while (step() < max_steps) {
      const bool converged = advance();
      if (converged || step() + 1 == max_steps) {
        keeper_->count_step();
        return converged;
      }
      if (!cut()) break;
    }
    return false;
  });
}

// The workers stay with the graph for as long as the cuts have nothing to do.
recovery::outcome recovery::repeat(superstep& graph, function_ref<bool()> is_done,
                                   std::uint64_t max_steps, const std::stop_token& stop) {
  return repeat(
      [&] {
        bool converged = false;
        const auto must_pause = [&] {
          converged = is_done();
          if (converged || step() + 1 == max_steps) return true;
          if (keeper_->judge(keeper_->processes) != detail::keeper::verdict()) return true;
          keeper_->end_step();
          return false;
        };
        graph.run_until(must_pause, SIZE_MAX, stop);
        return converged;
      },
      max_steps);
}

recovery::outcome recovery::run_ranks(std::size_t ranks, std::size_t spares,
                                      function_ref<void(rank&, rank_state&)> body,
                                      run_options options) {
  if (ranks == 0) throw error("cannot run 0 ranks");
  const std::size_t processes = keeper_->processes.size();
  if (options.across != nullptr && options.across != keeper_->options.across) {
    throw checkpoint_error("a run across processes needs them as its recovery's `across` too");
  }
  if (ranks + spares < processes) {
    throw checkpoint_error("cannot deal " + std::to_string(ranks + spares) + " ranks to " +
                           std::to_string(processes) + " processes; each needs one");
  }
  options.across = keeper_->options.across;
  has_started_ = true;
  keeper_->start(ranks, spares);
  const auto play = [&](rank& self) {
    rank_state own(*keeper_, self);
    body(self, own);
    if (own.has_started_) return;
    throw checkpoint_error("rank " + std::to_string(self.id()) + " never called `start`");
  };
  return persevere(*keeper_, [&] {
    keeper_->rt.run(ranks + spares, play, options);
    return !has_stopped();
  });
}

}  // namespace lockstep
