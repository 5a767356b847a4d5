#include "cluster/mpi/channel.hpp"

#include <algorithm>
#include <utility>

#include <lockstep/error.hpp>

#include "cluster/mpi/network_reducer.hpp"

namespace lockstep::detail::mpi {
namespace {

/// Letters are received whether or not they are wanted yet. A barrier every so many rounds keeps a
/// process that only sends from filling the others' memory.
constexpr std::uint64_t rounds_per_barrier = 8;

transport::traits traits_for(std::size_t place, std::size_t processes) {
  constexpr std::size_t most_in_a_round = std::size_t{32} << 20;
  // Between two, this keeps just under Open MPI's longest TCP message without a handshake.
  constexpr std::size_t worth_a_flight = std::size_t{47} << 10;
  return {.id = place,
          .size = processes,
          .most_to_one = std::clamp(std::bit_floor(most_in_a_round / processes),
                                    bytes_worth_a_letter, letter::longest),
          .most_to_all = letter::longest,
          .bytes_worth_a_round = worth_a_flight + (processes - 1) * bytes_worth_a_letter,
          .overlaps = true};
}

line& open_line(switchboard& board, std::uint64_t id, std::uint64_t family,
                const std::vector<int>& members, std::size_t place) {
  const auto turn = take_turn();
  return board.open(id, family, members, place);
}

/// SplitMix64's finaliser, over a running hash.
std::uint64_t stir(std::uint64_t hash, std::uint64_t number) {
  hash = (hash ^ number) + 0x9e3779b97f4a7c15;
  hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
  return hash ^ (hash >> 31);
}

}  // namespace

channel::channel(std::shared_ptr<switchboard> board, std::uint64_t id, std::uint64_t family,
                 const std::vector<int>& members, std::size_t place)
    : transport(traits_for(place, members.size())),
      board_(std::move(board)),
      line_(open_line(*board_, id, family, members, place)),
      hints_(*board_, line_),
      rounds_{round(board_->paper(), place, members.size()),
              round(board_->paper(), place, members.size()),
              round(board_->paper(), place, members.size())} {}

channel::~channel() {
  const auto turn = take_turn();
  // After a failure, MPI may still be using them.
  for (MPI_Comm* const each : {&network_, &network_of_runs_}) {
    if (*each != MPI_COMM_NULL && board_->cause_for(line_) == nullptr) MPI_Comm_free(each);
  }
  board_->hang_up(line_);
}

void channel::begin(std::uint64_t signature, lookout& watch) {
  signature_ = signature;
  watch_ = &watch;
  first_of_call_ = started_;
}

std::byte* channel::stage(std::size_t to, std::size_t bytes) {
  return numbered(started_).stage(to, bytes);
}

void channel::send(std::size_t to, const std::byte* data, std::size_t bytes) {
  std::copy_n(data, bytes, stage(to, bytes));
}

void channel::expect(std::size_t from, std::size_t to, std::size_t bytes, std::byte* into) {
  numbered(started_).expect(from, to == everyone, bytes, into);
}

const std::byte* channel::received(std::size_t from, std::size_t to) const noexcept {
  return rounds_[(line_.finished - 1) % rounds_.size()].received(from, to == everyone);
}

void channel::discard() noexcept {
  if (line_.finished > 0) numbered(line_.finished - 1).clear();
}

heading channel::stamp() const noexcept {
  return {.line = line_.id,
          .round = line_.finished,
          .signature = signature_,
          .origin = static_cast<std::uint32_t>(line_.place)};
}

void channel::post(std::size_t to, const letter& sent) {
  const auto turn = take_turn();
  board_->send(line_, to, sent, unsent_);
}

void channel::start() {
  round& next = numbered(started_);
  const bool is_barrier = (started_ - first_of_call_) % rounds_per_barrier == 0;
  numbered(++started_).clear();
  {
    const auto turn = take_turn();
    is_under_way_ = board_->may_go_on(line_);
  }
  if (!is_under_way_) return;
  board_->bytes_sent += next.bytes_sent();
  next.start(stamp(), is_barrier, [this](std::size_t to, const letter& sent) { post(to, sent); });
}

void channel::finish() {
  poll_until([this] { return advance(); },
             [this](std::chrono::nanoseconds waited) {
               if (hints_.is_due(waited)) {
                 const auto turn = take_turn();
                 hints_.give(blamed());
               }
               return watch_->look(*this, waited);
             });
}

// Letters are copied out of turn, so that other threads can call MPI meanwhile.
bool channel::advance() {
  const round& current = numbered(line_.finished);
  const auto has_ended = [&] { return is_under_way_ && current.has_all() && is_settled(unsent_); };
  for (auto turn = take_turn();; turn.lock()) {
    if (!has_ended()) board_->poll();
    if (has_ended()) {
      hints_.withdraw();
      is_under_way_ = false;
      ++line_.finished;
      return true;
    }

    arrived_.clear();
    if (is_under_way_) line_.collect(arrived_);
    const std::string cause = arrived_.empty() ? obstacle() : "";
    turn.unlock();
    if (!cause.empty()) give_up(cause);
    if (arrived_.empty()) return false;
    for (letter& each : arrived_) take(std::move(each));
  }
}

void channel::take(letter arrived) {
  const std::size_t other = arrived.head().origin;
  if (arrived.head().kind == purport::dispute) {
    std::string first(reinterpret_cast<const char*>(arrived.body()), arrived.bytes);
    std::string second = watch_->describe_call();
    if (line_.place < other) std::swap(first, second);
    give_up("the processes made different calls: " + first + ", but " + second);
  }
  if (arrived.head().signature != signature_) return dispute(other);
  const std::size_t bytes = arrived.bytes;
  if (!numbered(line_.finished)
           .take(std::move(arrived),
                 [this](std::size_t to, const letter& sent) { post(to, sent); })) {
    give_up(name_of(other) + " sent " + std::to_string(bytes) +
            " bytes that do not fit the call: " + watch_->describe_call());
  }
}

// The other process cannot get past this round either, so it is there to put the two calls
// together.
void channel::dispute(std::size_t other) {
  if (std::exchange(has_disputed_, true)) return;
  const std::string call = watch_->describe_call().substr(0, letter::longest_short);
  const letter sent = board_->paper().blank(call.size(), stamp());
  sent.head().kind = purport::dispute;
  std::ranges::copy(std::as_bytes(std::span(call)), sent.body());
  post(other, sent);
}

// In turn. Why the round cannot end, or nothing.
std::string channel::obstacle() const {
  const std::string* const cause = board_->cause_for(line_);
  if (!board_->may_go_on(line_)) return cause->empty() ? "the process group has failed" : *cause;
  for (const auto& [member, rounds] : line_.departures) {
    if (rounds > line_.finished) continue;
    return cause != nullptr ? *cause
                            : name_of(member) + " left while the others were waiting for it";
  }
  return {};
}

void channel::give_up(const std::string& cause) {
  is_under_way_ = false;
  fail(cause);
  const auto turn = take_turn();
  const std::string* const first = board_->cause_for(line_);
  throw error(first != nullptr && !first->empty() ? *first : cause);
}

void channel::fail(std::string_view cause) noexcept {
  // A first letter to a process waits for a connection, which is made only inside calls of MPI.
  constexpr auto time_to_connect = std::chrono::milliseconds(500);
  try {
    const docket notices = new_docket();
    const deadline limit = deadline_after(time_to_connect);
    bool is_told = false;
    const auto has_gone = [&] {
      const auto turn = take_turn();
      if (!std::exchange(is_told, true)) board_->fail(line_.family, cause, notices);
      if (!is_settled(notices)) board_->poll();
      return is_settled(notices) || clock::now() >= limit;
    };
    poll_until(has_gone, [](std::chrono::nanoseconds waited) { return waited; });
  } catch (...) {  // NOLINT(bugprone-empty-catch): the others hear of it when this process leaves
  }
}

std::vector<std::size_t> channel::blamed() const {
  if (!is_under_way_) return {};
  std::vector<std::size_t> awaited = rounds_[line_.finished % rounds_.size()].awaited();
  if (awaited.empty()) awaited = board_->addressees(line_, unsent_);
  return blame(line_, awaited);
}

std::vector<std::size_t> channel::missing() const {
  const auto turn = take_turn();
  return blamed();
}

std::string channel::name_of(std::size_t process) const {
  return board_->name_of(line_.members[process]);
}

// The members need not talk, since each works out the same id. Letters wait for their line to open.
std::unique_ptr<transport> channel::branch(std::span<const std::size_t> members, std::uint64_t key,
                                           fate kind, lookout& watch) {
  std::uint64_t id = stir(stir(line_.id, 0), key);
  std::vector<int> processes;
  for (const std::size_t member : members) {
    id = stir(id, member);
    processes.push_back(line_.members[member]);
  }
  const auto place =
      static_cast<std::size_t>(std::ranges::find(members, line_.place) - members.begin());
  auto made = std::make_unique<channel>(board_, id, kind == fate::own ? id : line_.family,
                                        processes, place);
  // Only a run's branch is made by all and in one order, as a communicator has to be.
  if (network_of_runs_ != MPI_COMM_NULL && kind == fate::own && members.size() == about().size) {
    made->network_ = duplicate(
        network_of_runs_, [&](function_ref<bool()> ended) { made->wait_for_mpi(ended, watch); });
  }
  return made;
}

void channel::wait_for_mpi(function_ref<bool()> has_ended, lookout& watch) {
  const auto is_over = [&] {
    auto turn = take_turn();
    const std::string cause = obstacle();
    if (!cause.empty()) {
      turn.unlock();
      give_up(cause);
    }
    if (has_ended()) return true;
    board_->poll();
    return false;
  };
  poll_until(is_over, [&](std::chrono::nanoseconds waited) { return watch.look(*this, waited); });
}

void channel::use_network(MPI_Comm members, lookout& watch) {
  const auto wait = [&](function_ref<bool()> ended) { wait_for_mpi(ended, watch); };
  network_of_runs_ = duplicate(members, wait);
  network_ = duplicate(members, wait);
}

bool channel::has_own_all_reduce(format numbers, opcode code) const noexcept {
  return network_ != MPI_COMM_NULL && is_sound_in_network(numbers, code);
}

void channel::own_all_reduce(format numbers, opcode code, const std::byte* in, std::byte* out,
                             std::size_t values) {
  // MPI would not notice different calls, or would overrun a buffer.
  if (started_ == first_of_call_) {
    start();
    finish();
  }
  const std::size_t bytes =
      reduce_with_mpi(network_, numbers, code, in, out, values, board_->paper(),
                      [&](function_ref<bool()> ended) { wait_for_mpi(ended, *watch_); });
  board_->bytes_sent += bytes;
  numbered(++started_).clear();
  const auto turn = take_turn();
  ++line_.finished;
}

}  // namespace lockstep::detail::mpi
