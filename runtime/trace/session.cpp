#include "trace/session.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::detail::tracing {
namespace {

constexpr std::size_t most_series = 256;
constexpr std::size_t most_names = 4096;
constexpr std::size_t longest_name = 200;

class step_counter final : public reckoner {
 public:
  explicit step_counter(std::uint64_t& count) : count_(count) {}
  void settle(std::span<const record* const>) override { ++count_; }
  void settle_late(const record&) override {}

 private:
  std::uint64_t& count_;
};

}  // namespace

std::string_view shortened(std::string_view text) noexcept {
  if (text.size() <= longest_name) return text;
  std::size_t end = longest_name;
  while (end > longest_name - 3 && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
  return text.substr(0, end);
}

void session::open(std::uint32_t source, description what) {
  const auto found = std::ranges::find_if(
      accounts, [&](const account& each) { return !each.is_in_use && each.about == what; });
  account* sums = found != accounts.end() ? &*found : nullptr;
  if (sums == nullptr && accounts.size() < most_series) {
    sums = &accounts.emplace_back(static_cast<std::uint32_t>(accounts.size() + 1), std::move(what));
  }
  std::unique_ptr<reckoner> steps;
  if (sums == nullptr) {
    steps = std::make_unique<step_counter>(unrecorded_steps);
  } else {
    sums->is_in_use = true;
    steps = sums->about.kind <= series_kind::loops ? stage_reckoner(*sums, detail)
                                                   : meeting_reckoner(*sums, detail, now());
  }
  sources_.emplace(source, open_source{sums, step_sorter(std::move(steps))});
}

void session::close(std::uint32_t source) {
  open_source& closing = sources_.at(source);
  closing.steps.settle_all();
  if (closing.sums != nullptr) closing.sums->is_in_use = false;
  sources_.erase(source);
  latest_ = {};
}

std::uint32_t session::intern(std::string_view name, bool may_share) {
  std::string text(shortened(name));
  if (const auto found = number_of_name_.find(text); found != number_of_name_.end()) {
    return found->second;
  }
  if (may_share && names.size() >= most_names) return none;
  names.push_back(text);
  return number_of_name_[std::move(text)] = static_cast<std::uint32_t>(names.size() - 1);
}

void session::mark(std::uint32_t source, mark_kind kind, std::string_view text,
                   std::uint64_t superstep) {
  const auto found = sources_.find(source);
  if (found == sources_.end() || found->second.sums == nullptr) return;
  account& sums = *found->second.sums;
  if (kind == mark_kind::join) ++sums.joins;
  if (kind == mark_kind::leave) ++sums.leaves;
  if (kind == mark_kind::evict) ++sums.evictions;
  detail.add({sums.id, kind, now(), superstep, std::string(shortened(text))});
}

void session::take(const record& made) {
  if (latest_.first != made.source) {
    const auto found = sources_.find(made.source);
    latest_ = {made.source, found != sources_.end() ? &found->second : nullptr};
  }
  open_source* const from = latest_.second;
  if (from == nullptr) return;
  if (made.start >= started.counted) [[likely]] {
    from->steps.take(made);
  } else {
    record rest = made;  // of a call that began under the trace before
    rest.start = started.counted;
    from->steps.take(rest);
  }
  if (!std::exchange(from->has_news, true)) with_news_.push_back(from);
}

void session::note_progress() noexcept {
  for (open_source* each : with_news_) each->steps.note_progress();
}

void session::add_up() {
  for (open_source* each : with_news_) {
    each->has_news = false;
    each->steps.settle_ripe();
  }
  with_news_.clear();
}

void session::end() {
  ended = clock_reading::take();
  for (auto& [id, each] : sources_) each.steps.settle_all();
  detail.end();
}

}  // namespace lockstep::detail::tracing
