// How bytes move between the processes of one group. Nothing else differs between shared memory and
// MPI: what is sent, and all the arithmetic, are the `gateway`'s.
//
// A call is a series of rounds, and all the processes make equally many. In a round, a process may
// send one message to each of the others and one to everyone. Both ends know a message's length,
// and it is never zero. Every message that is sent is expected by all whom it is for.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/detail/format.hpp>
#include <lockstep/detail/opcode.hpp>

namespace lockstep::detail {

class transport;

/// The caller's side of a wait for other processes.
class lookout {
 public:
  /// Called again and again once a wait has outlasted some microseconds. Returns how long the
  /// transport may sleep until the next call; after zero it must not even spin. It may switch
  /// fibers, so no lock is held. What it throws ends the wait, and the caller then calls `fail`.
  virtual std::chrono::nanoseconds look(const transport& waiting,
                                        std::chrono::nanoseconds waited) = 0;

  /// For a mismatch: "rank 2 called all_reduce of 8 float with sum at main.cpp:12".
  virtual std::string describe_call() const = 0;

 protected:
  ~lookout() = default;
};

/// One thread uses it at a time, though not always the same one, and others may be using its
/// relatives meanwhile. A *family* is a transport and its branches, which fail together. A process
/// that dies fails every family.
///
/// Waits throw `error` if the family has failed, with the first cause; if the processes made
/// different calls, with what each did; and if one that is waited for has destroyed its end. The
/// family has then failed for good. A round that all have started is not spoilt by a later failure
/// or exit. Once a wait has thrown, the caller's memory is not touched again.
class transport {
 public:
  static constexpr std::size_t everyone = SIZE_MAX;

  struct traits {
    std::size_t id = 0;
    std::size_t size = 1;
    std::size_t most_to_one = 0;  ///< The longest messages, in bytes. They are the same on all the
    std::size_t most_to_all = 0;  ///< processes, as is everything below.
    /// So many bytes, over all of a process's peers, cost about as much as one more round.
    std::size_t bytes_worth_a_round = 0;
    /// Messages are read where `stage` put them, so `send` and `into` each cost a copy.
    bool shares_memory = false;
    /// The next round may be filled, and the last one read, while one is under way.
    bool overlaps = false;
  };

  transport(const transport&) = delete;
  transport& operator=(const transport&) = delete;
  /// Never waits for another process.
  virtual ~transport() = default;

  const traits& about() const noexcept { return traits_; }

  /// Opens a call. Its first round is a barrier, and ends well only if all gave the same signature.
  virtual void begin(std::uint64_t signature, lookout& watch) = 0;

  /// These three describe the next round to start. `to` is another process, or `everyone`.
  ///
  /// Room for a message, at a multiple of 16 bytes, which any thread may fill before `start`.
  virtual std::byte* stage(std::size_t to, std::size_t bytes) = 0;
  /// The bytes are ready now, and stay as they are until the round has finished.
  virtual void send(std::size_t to, const std::byte* data, std::size_t bytes) = 0;
  /// `to` is this process, or `everyone`. With `into`, the message is put there.
  virtual void expect(std::size_t from, std::size_t to, std::size_t bytes, std::byte* into) = 0;

  virtual void start() = 0;
  /// Waits until this process has sent and received all of the round.
  virtual void finish() = 0;

  /// A message of the last finished round that was expected without `into`, at a multiple of 16
  /// bytes. Any thread may read it until the next `start`; with `overlaps`, until the one after.
  virtual const std::byte* received(std::size_t from, std::size_t to) const noexcept = 0;

  /// Says that the last finished round's messages, if there is one, will not be read again.
  virtual void discard() noexcept {}

  /// Whether the user chose the network's own all-reduce, and it is sound for this arithmetic.
  virtual bool has_own_all_reduce(format /*numbers*/, opcode /*code*/) const noexcept {
    return false;
  }
  /// Stands in for a round, of at most `most_to_all` bytes. `in` may be `out`.
  virtual void own_all_reduce(format /*numbers*/, opcode /*code*/, const std::byte* /*in*/,
                              std::byte* /*out*/, std::size_t /*values*/) {}

  enum class fate : std::uint8_t { shared, own };

  /// A transport among some of the processes, made by those alone. `members` ascend, and include
  /// this one. They pass the same `key`, which no other branch of this transport has had. Any
  /// thread may call it while another is using this. The branch may outlive this, and with
  /// `fate::own` it begins a family.
  virtual std::unique_ptr<transport> branch(std::span<const std::size_t> members, std::uint64_t key,
                                            fate kind, lookout& watch) = 0;

  /// Fails the family in all its processes, unless it has failed already. Any thread may call it.
  virtual void fail(std::string_view cause) noexcept = 0;

  /// From `lookout::look`: whom the wait is for, as far as that is known.
  virtual std::vector<std::size_t> missing() const = 0;

  /// "process 3 (pid 4711)", by its number among all the processes that joined.
  virtual std::string name_of(std::size_t process) const = 0;

  /// The lengths of the messages that this process has sent through this transport and all its
  /// relatives, of any family. One to everyone counts once for each receiver.
  virtual std::uint64_t bytes_sent() const noexcept = 0;

 protected:
  explicit transport(const traits& fixed) noexcept : traits_(fixed) {}

 private:
  traits traits_;
};

}  // namespace lockstep::detail
