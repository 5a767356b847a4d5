#include "cluster/mpi/switchboard.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <utility>

#include "cluster/mpi/routes.hpp"

namespace lockstep::detail::mpi {
namespace {

/// A notice of failure has `piece` of these, and then the cause.
using line_progress = std::array<std::uint64_t, 2>;
constexpr std::size_t most_lines_reported = 4096;
constexpr std::size_t longest_cause = 16384;

std::size_t place_among(const std::vector<int>& members, int process) {
  return static_cast<std::size_t>(std::ranges::lower_bound(members, process) - members.begin());
}

}  // namespace

void line::collect(std::vector<letter>& into) {
  const auto [first, last] = inbox.equal_range(finished);
  for (auto at = first; at != last; ++at) into.push_back(std::move(at->second));
  inbox.erase(first, last);
}

switchboard::switchboard(MPI_Comm own, std::vector<std::string> names)
    : post_(own, names.size()), names_(std::move(names)) {}

std::string switchboard::name_of(int process) const {
  return "process " + std::to_string(process) + " (" + names_[static_cast<std::size_t>(process)] +
         ")";
}

line& switchboard::open(std::uint64_t id, std::uint64_t family, std::vector<int> members,
                        std::size_t place) {
  kin& relatives = families_[family];
  if (id == family) relatives.members = members;
  relatives.self = members[place];
  line& opened = lines_[id];
  opened.stage = line::state::open;
  opened.id = id;
  opened.family = family;
  opened.members = std::move(members);
  opened.place = place;
  ++relatives.open_lines;
  ++open_lines_;
  return opened;
}

// Whatever the others call next, its barrier has these wait for this process. They tell the rest.
void switchboard::bid_farewell(const line& ending) noexcept {
  try {
    const letter farewell = paper().blank(0, {.line = ending.id,
                                              .round = ending.finished,
                                              .origin = static_cast<std::uint32_t>(ending.place),
                                              .kind = purport::farewell});
    const kin& relatives = families_[ending.family];
    for (const std::size_t to : followers(ending.place, ending.members.size())) {
      // Or the farewell might overtake the news that this process is leaving for.
      if (relatives.first_notice && !relatives.has_told) {
        send(ending, to, *relatives.first_notice, {});
      }
      send(ending, to, farewell, {});
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): without memory, the others report a stall
  }
}

void switchboard::hang_up(line& ending) noexcept {
  bid_farewell(ending);
  ending.stage = line::state::closed;
  ending.inbox.clear();
  ending.hints.clear();
  const std::uint64_t family = ending.family;
  kin& relatives = families_[family];
  // A failed line's entry stays, so that the letters still on their way to it are dropped.
  if (relatives.reports.empty()) forget_if_done(ending);
  if (--relatives.open_lines == 0) families_.erase(family);
  if (--open_lines_ == 0) close();
}

void switchboard::forget_if_done(line& closed) {
  if (closed.departures.size() == follower_count(closed.members.size())) lines_.erase(closed.id);
}

void switchboard::send(const line& on, std::size_t to, const letter& sent,
                       const docket& purpose) noexcept {
  if (breakdown_) return;
  try {
    post_.post(on.members[to], sent, purpose);
  } catch (const std::exception& fault) {
    breakdown_ = "cannot send to " + name_of(on.members[to]) + ": " + fault.what();
  }
}

void switchboard::poll() noexcept {
  if (breakdown_) return;
  try {
    post_.poll([this](letter&& arrived) { sort(std::move(arrived)); });
  } catch (const std::exception& fault) {
    breakdown_ = fault.what();
  }
}

void switchboard::sort(letter arrived) {
  const heading head = arrived.head();
  if (head.kind == purport::failure) return note_failure(arrived);
  if (head.kind == purport::hint) {
    const auto found = lines_.find(head.line);
    if (found == lines_.end() || found->second.stage != line::state::open) return;
    found->second.hints[head.origin] = {std::move(arrived), clock::now()};
    return;
  }
  line& to = lines_[head.line];
  if (head.kind == purport::farewell) {
    to.departures[head.origin] = head.round;
    if (to.stage == line::state::closed) forget_if_done(to);
  } else if (to.stage != line::state::closed) {
    to.inbox.emplace(head.round, std::move(arrived));
  }
}

std::vector<std::size_t> switchboard::addressees(const line& on, const docket& purpose) const {
  std::vector<std::size_t> places;
  for (const int peer : post_.addressees(purpose)) places.push_back(place_among(on.members, peer));
  return places;
}

void switchboard::fail(std::uint64_t family, std::string_view cause, const docket& purpose) {
  kin& relatives = families_[family];
  if (relatives.has_told || breakdown_) return;

  std::vector<line_progress> progress;
  bool is_counted_on = relatives.reports.empty();
  for (const auto& [id, each] : lines_) {
    if (each.stage != line::state::open || each.family != family) continue;
    if (progress.size() < most_lines_reported) progress.push_back({id, each.finished});
    is_counted_on = is_counted_on || may_go_on(each);
  }
  if (!is_counted_on) return;

  const std::string told(relatives.reports.empty() ? cause.substr(0, longest_cause)
                                                   : relatives.cause);
  const std::size_t list_bytes = progress.size() * sizeof(line_progress);
  const letter notice =
      paper().blank(list_bytes + told.size(), {.line = family,
                                               .origin = static_cast<std::uint32_t>(relatives.self),
                                               .piece = static_cast<std::uint16_t>(progress.size()),
                                               .kind = purport::failure});
  std::ranges::copy(std::as_bytes(std::span(progress)), notice.body());
  std::ranges::copy(std::as_bytes(std::span(told)), notice.body() + list_bytes);
  note_failure(notice);
  relatives.has_told = true;
  for (const int member : relatives.members) {
    if (member != relatives.self) post_.post(member, notice, purpose);
  }
}

void switchboard::note_failure(const letter& notice) {
  kin& relatives = families_[notice.head().line];
  report told{.process = static_cast<int>(notice.head().origin), .finished = {}};
  const std::byte* next = notice.body();
  for (std::size_t i = 0; i < notice.head().piece; ++i, next += sizeof(line_progress)) {
    line_progress entry;
    std::memcpy(entry.data(), next, sizeof(entry));
    told.finished[entry[0]] = entry[1];
  }
  if (relatives.reports.empty()) {
    relatives.first_notice = notice;
    relatives.cause.assign(reinterpret_cast<const char*>(next),
                           static_cast<std::size_t>(notice.body() + notice.bytes - next));
  }
  relatives.reports.push_back(std::move(told));
}

const std::string* switchboard::cause_for(const line& on) const {
  const kin& relatives = families_.at(on.family);
  if (!relatives.reports.empty()) return &relatives.cause;
  return breakdown_ ? &*breakdown_ : nullptr;
}

bool switchboard::may_go_on(const line& on) const {
  const auto has_finished = [&](const report& told) {
    const auto listed = told.finished.find(on.id);
    if (listed != told.finished.end()) return listed->second > on.finished;
    if (!std::ranges::binary_search(on.members, told.process)) return false;
    const auto left = on.departures.find(place_among(on.members, told.process));
    return left != on.departures.end() && left->second > on.finished;
  };
  return !breakdown_ && std::ranges::all_of(families_.at(on.family).reports, has_finished);
}

void switchboard::close() {
  if (std::exchange(is_closed_, true)) return;
  for (const auto& [id, each] : lines_) {
    if (each.stage == line::state::open) bid_farewell(each);
  }
  if (!breakdown_) breakdown_ = "MPI has been finalised; use a process group only before that";
  try {
    post_.wind_up();
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is tried again before MPI is finalised
  }
}

bool switchboard::wind_up() { return is_closed_ && post_.wind_up(); }

}  // namespace lockstep::detail::mpi
