#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include <sched.h>
#include <unistd.h>

#include <lockstep/error.hpp>
#include <lockstep/mpi.hpp>

#include "cluster/mpi/channel.hpp"
#include "cluster/mpi/cpu_shares.hpp"
#include "cluster/mpi/network_reducer.hpp"
#include "sync/stall_reporter.hpp"
#include "transport/process_access.hpp"

namespace lockstep::detail::mpi {
namespace {

using std::chrono::nanoseconds;

/// What each process tells the others. Its size and the version's place in it never change.
struct calling_card {
  std::array<char, 32> version = {LOCKSTEP_VERSION};
  std::array<char, 128> host = {};
  std::array<char, 40> boot = {};  // tells machines apart, whatever their containers are called
  std::uint64_t byte_order = 1;
  std::uint64_t cpus = 0;  // a hash of the usable ones, or zero if they are not to be divided
  std::int64_t pid = getpid();
  std::uint64_t network_all_reduce = 0;
  std::array<char, 24> spare = {};

  std::string name() const { return "pid " + std::to_string(pid) + " on " + host.data(); }
};
static_assert(sizeof(calling_card) == 256);

calling_card own_card(const lockstep::mpi::options& chosen, std::span<const cpu> cpus) {
  calling_card card;
  gethostname(card.host.data(), card.host.size() - 1);
  std::ifstream("/proc/sys/kernel/random/boot_id").read(card.boot.data(), sizeof card.boot);
  if (card.boot[0] == '\0') std::copy_n(card.host.data(), card.boot.size(), card.boot.data());
  for (const cpu& each : cpus) card.cpus = card.cpus * 1'000'003 + each.id + 1;
  card.network_all_reduce = chosen.network_all_reduce ? 1 : 0;
  return card;
}

// Against the first, so that all find the same fault.
void require_agreement(const std::vector<calling_card>& cards) {
  const calling_card& first = cards.front();
  for (std::size_t id = 1; id < cards.size(); ++id) {
    const calling_card& card = cards[id];
    const auto refuse = [&](const std::string& what) {
      throw error("processes 0 (on " + std::string(first.host.data()) + ") and " +
                  std::to_string(id) + " (on " + card.host.data() + ") differ in " + what);
    };
    if (card.version != first.version) {
      refuse(std::string("Lockstep's version, ") + first.version.data() + " and " +
             card.version.data() + "; install the same on every node");
    }
    if (card.byte_order != first.byte_order) refuse("byte order, which Lockstep does not convert");
    if (card.network_all_reduce != first.network_all_reduce) {
      refuse("network_all_reduce; all must choose alike");
    }
  }
}

void take_share_of_cpus(std::span<const cpu> cpus, const std::vector<calling_card>& cards,
                        std::size_t id) {
  const auto is_rival = [&](const calling_card& card) {
    return card.boot == cards[id].boot && card.cpus == cards[id].cpus;
  };
  const auto rivals_among = [&](std::size_t count) {
    return static_cast<std::size_t>(std::ranges::count_if(std::span(cards).first(count), is_rival));
  };
  if (cpus.empty() || rivals_among(cards.size()) == 1) return;

  const std::vector<unsigned> share =
      share_of_cpus(cpus, rivals_among(id), rivals_among(cards.size()));
  std::vector<cpu_set_t> mask(std::ranges::max(share) / CPU_SETSIZE + 1);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  for (const unsigned each : share) CPU_SET_S(each, bytes, mask.data());
  sched_setaffinity(0, bytes, mask.data());  // where binding is refused, runtimes say so
}

/// The waits of `join`, which are limited in time. MPI does not say who is missing from them.
class doorway final : public lookout {
 public:
  explicit doorway(const process_group_options& options)
      : options_(options), reporter_(options.stall), report_at_(reporter_.due()) {}

  void wait(function_ref<bool()> has_ended) {
    const auto in_turn = [&] {
      const auto turn = take_turn();
      return has_ended();
    };
    poll_until(in_turn, [&](nanoseconds) { return look_round(); });
  }

  nanoseconds look(const transport& /*waiting*/, nanoseconds /*waited*/) override {
    return look_round();
  }
  std::string describe_call() const override { return "a process called mpi::join"; }

 private:
  nanoseconds look_round() {
    constexpr nanoseconds interval = std::chrono::milliseconds(10);
    const deadline now = clock::now();
    if (now - start_ >= options_.join_timeout) {
      std::ostringstream message;
      message << "not every process of the communicator called mpi::join within "
              << options_.join_timeout.count() << " s; see that all do, or raise join_timeout";
      throw error(message.str());
    }
    if (now >= report_at_) {
      reporter_.report({"mpi::join is waiting for other processes of the communicator", {}});
      report_at_ = never;
    }
    if (options_.while_waiting && now - last_call_ >= interval) {
      last_call_ = now;
      options_.while_waiting(now - start_);
    }
    return interval;
  }

  const process_group_options& options_;
  stall_reporter reporter_;
  deadline report_at_;
  deadline start_ = clock::now();
  deadline last_call_ = start_;
};

/// This process's rank, and how many there are.
std::pair<std::size_t, std::size_t> place_in(MPI_Comm among) {
  if (among == MPI_COMM_NULL) throw error("mpi::join was given MPI_COMM_NULL");
  const auto turn = take_turn();
  int is_between_groups = 0;
  check(MPI_Comm_test_inter(among, &is_between_groups));
  if (is_between_groups != 0) {
    throw error("mpi::join was given an inter-communicator; merge it with MPI_Intercomm_merge");
  }
  int rank = 0;
  int size = 0;
  check(MPI_Comm_rank(among, &rank));
  check(MPI_Comm_size(among, &size));
  return {rank, size};
}

std::unique_ptr<transport> connect(MPI_Comm among, const lockstep::mpi::options& chosen) {
  open_library();
  const auto [id, size] = place_in(among);
  std::vector<cpu> cpus;
  if (chosen.divide_cpus && size > 1) {
    const topology machine = topology::this_machine();
    if (machine.is_this_machine()) cpus.assign(machine.cpus().begin(), machine.cpus().end());
  }

  doorway door(chosen.group);
  const auto wait = [&](function_ref<bool()> has_ended) { door.wait(has_ended); };
  MPI_Comm own = duplicate(among, wait);
  const auto cards = std::make_shared<std::vector<calling_card>>(size, own_card(chosen, cpus));
  const auto swap_cards = [&](MPI_Request* request) {
    return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, cards->data(), sizeof(calling_card),
                          MPI_BYTE, own, request);
  };
  run_collective(swap_cards, cards, wait);
  require_agreement(*cards);

  std::vector<std::string> names;
  for (const calling_card& card : *cards) names.push_back(card.name());
  std::shared_ptr<switchboard> board;
  {
    const auto turn = take_turn();
    board = std::make_shared<switchboard>(own, std::move(names));
    admit(board);
  }
  std::vector<int> members(size);
  std::iota(members.begin(), members.end(), 0);
  auto first = std::make_unique<channel>(std::move(board), 0, 0, members, id);
  if (chosen.network_all_reduce) first->use_network(own, door);
  // This makes the connections that a farewell will need.
  first->begin(0, door);
  first->start();
  first->finish();
  take_share_of_cpus(cpus, *cards, id);
  return first;
}

}  // namespace
}  // namespace lockstep::detail::mpi

lockstep::process_group lockstep::mpi::join(MPI_Comm among, const options& chosen) {
  return detail::process_access::make(detail::mpi::connect(among, chosen), chosen.group);
}
