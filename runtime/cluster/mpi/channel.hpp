// The transport over MPI. Every letter carries its call's signature, so the check costs no message.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cluster/mpi/hints.hpp"
#include "cluster/mpi/round.hpp"
#include "cluster/mpi/switchboard.hpp"
#include "transport/transport.hpp"

namespace lockstep::detail::mpi {

class channel final : public transport {
 public:
  /// `id` is the same in all the members, and `family` is that of the family's first channel.
  channel(std::shared_ptr<switchboard> board, std::uint64_t id, std::uint64_t family,
          const std::vector<int>& members, std::size_t place);
  ~channel() override;

  /// A collective call of the channel that `join` makes. It and its runs then use MPI's all-reduce.
  void use_network(MPI_Comm members, lookout& watch);

  void begin(std::uint64_t signature, lookout& watch) override;
  std::byte* stage(std::size_t to, std::size_t bytes) override;
  void send(std::size_t to, const std::byte* data, std::size_t bytes) override;
  void expect(std::size_t from, std::size_t to, std::size_t bytes, std::byte* into) override;
  void start() override;
  void finish() override;
  const std::byte* received(std::size_t from, std::size_t to) const noexcept override;
  void discard() noexcept override;

  bool has_own_all_reduce(format numbers, opcode code) const noexcept override;
  void own_all_reduce(format numbers, opcode code, const std::byte* in, std::byte* out,
                      std::size_t values) override;

  std::unique_ptr<transport> branch(std::span<const std::size_t> members, std::uint64_t key,
                                    fate kind, lookout& watch) override;
  void fail(std::string_view cause) noexcept override;
  std::vector<std::size_t> missing() const override;
  std::string name_of(std::size_t process) const override;
  std::uint64_t bytes_sent() const noexcept override { return board_->bytes_sent; }

 private:
  round& numbered(std::uint64_t number) noexcept { return rounds_[number % rounds_.size()]; }
  heading stamp() const noexcept;
  void post(std::size_t to, const letter& sent);
  bool advance();
  void take(letter arrived);
  void dispute(std::size_t other);
  std::string obstacle() const;
  [[noreturn]] void give_up(const std::string& cause);
  void wait_for_mpi(function_ref<bool()> has_ended, lookout& watch);
  std::vector<std::size_t> blamed() const;

  std::shared_ptr<switchboard> board_;
  line& line_;
  hints hints_;
  std::array<round, 3> rounds_;  // being filled, under way and being read
  std::uint64_t started_ = 0;
  std::uint64_t first_of_call_ = 0;
  std::uint64_t signature_ = 0;
  lookout* watch_ = nullptr;
  docket unsent_ = new_docket();
  std::vector<letter> arrived_;
  bool is_under_way_ = false;
  bool has_disputed_ = false;
  MPI_Comm network_ = MPI_COMM_NULL;
  MPI_Comm network_of_runs_ = MPI_COMM_NULL;  // only ever duplicated
};

}  // namespace lockstep::detail::mpi
