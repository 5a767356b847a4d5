// What all the transports from one `join` share: it sorts letters to their lines, and spreads the
// news of departures and failures. Whichever thread waits does so for all.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <lockstep/detail/wait.hpp>

#include "cluster/mpi/courier.hpp"
#include "cluster/mpi/library.hpp"

namespace lockstep::detail::mpi {

/// One transport's end at the switchboard. Letters may come before it opens, and after it closes.
struct line {
  enum class state : std::uint8_t { unopened, open, closed };

  /// Moves the letters of the round under way out of the inbox.
  void collect(std::vector<letter>& into);

  state stage = state::unopened;
  std::uint64_t id = 0;
  std::uint64_t family = 0;
  std::vector<int> members;  ///< By their ranks in the communicator, ascending.
  std::size_t place = 0;
  std::uint64_t finished = 0;                       ///< Rounds.
  std::multimap<std::uint64_t, letter> inbox;       ///< By round.
  std::map<std::size_t, std::uint64_t> departures;  ///< Members, and the rounds that they made.
  std::map<std::size_t, std::pair<letter, deadline>> hints;  ///< Each member's last, and its time.
};

/// All but `paper`, `name_of` and `bytes_sent` is used in turn.
class switchboard final : public tenant {
 public:
  switchboard(MPI_Comm own, std::vector<std::string> names);

  stationery& paper() const noexcept { return post_.paper(); }
  std::string name_of(int process) const;

  /// The line lasts until it is hung up. `members` of a family's first line are the family's.
  line& open(std::uint64_t id, std::uint64_t family, std::vector<int> members, std::size_t place);
  void hang_up(line& ending) noexcept;

  /// Neither throws: if MPI fails, every family does.
  void send(const line& on, std::size_t to, const letter& sent, const docket& purpose) noexcept;
  void poll() noexcept;

  /// Members of the line to whom a docket's letters have yet to go.
  std::vector<std::size_t> addressees(const line& on, const docket& purpose) const;

  /// Tells the family, unless it knows enough. The letters are on the docket.
  void fail(std::uint64_t family, std::string_view cause, const docket& purpose);

  /// The first cause, if the family has failed.
  const std::string* cause_for(const line& on) const;

  /// Whether the line's next round can still end well. One that every failed process has finished
  /// can, since the others are all inside that call and go on to the same point.
  bool may_go_on(const line& on) const;

  void close() override;
  bool wind_up() override;

  std::atomic<std::uint64_t> bytes_sent = 0;

 private:
  /// How far a process that failed had come on each of its lines.
  struct report {
    int process;
    std::map<std::uint64_t, std::uint64_t> finished;
  };
  struct kin {
    std::vector<int> members;
    int self = 0;
    std::size_t open_lines = 0;
    std::string cause;
    std::optional<letter> first_notice;
    std::vector<report> reports;
    bool has_told = false;
  };

  void sort(letter arrived);
  void note_failure(const letter& notice);
  void bid_farewell(const line& ending) noexcept;
  void forget_if_done(line& closed);

  courier post_;
  std::vector<std::string> names_;
  std::unordered_map<std::uint64_t, line> lines_;
  std::unordered_map<std::uint64_t, kin> families_;
  std::size_t open_lines_ = 0;
  std::optional<std::string> breakdown_;  // why MPI is of no more use
  bool is_closed_ = false;
};

}  // namespace lockstep::detail::mpi
