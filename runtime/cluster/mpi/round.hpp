// One round as one process sees it: which letters it sends when, and which it still needs. It knows
// nothing of MPI, so tests can play a thousand processes in one.
#pragma once

#include <cstddef>
#include <vector>

#include <lockstep/function_ref.hpp>

#include "cluster/mpi/doubling.hpp"
#include "cluster/mpi/letter.hpp"
#include "cluster/mpi/routes.hpp"

namespace lockstep::detail::mpi {

class round {
 public:
  using sender = function_ref<void(std::size_t to, const letter&)>;

  round(stationery& paper, std::size_t place, std::size_t processes);

  /// As in `transport`.
  void clear() noexcept;
  std::byte* stage(std::size_t to, std::size_t bytes);
  void expect(std::size_t from, bool is_to_all, std::size_t bytes, std::byte* into);
  const std::byte* received(std::size_t from, bool is_to_all) const noexcept;
  std::size_t bytes_sent() const noexcept;

  /// Its letters get the line, round and signature of `stamp`. A barrier ends only once every
  /// process has started it.
  void start(const heading& stamp, bool is_barrier, sender send);

  /// Says whether the letter is one that was due.
  [[nodiscard]] bool take(letter arrived, sender send);

  bool has_all() const noexcept { return due_ == 0 && !is_doubling_; }

  /// From whom letters are due, perhaps with repeats.
  std::vector<std::size_t> awaited() const;

 private:
  struct departure {
    std::size_t to;
    letter sent;
  };
  struct arrival {
    std::size_t from;
    bool is_to_all;
    std::size_t bytes;
    std::byte* into;
    bool is_due = true;
    const std::byte* data = nullptr;
    letter kept = {};
  };

  static std::size_t index_of(std::size_t from, bool is_to_all) noexcept {
    return 2 * from + (is_to_all ? 1 : 0);
  }
  arrival* find(std::size_t from, bool is_to_all) noexcept;
  route choose_route() const noexcept;
  void greet_the_rest();
  void start_doubling(sender send);
  void advance_doubling(sender send);
  void accept(arrival& expected, const std::byte* data);

  stationery& paper_;
  std::size_t place_;
  std::size_t processes_;
  heading stamp_;
  route route_ = route::direct;
  std::vector<departure> to_some_;
  letter to_all_;
  std::vector<arrival> arrivals_;
  std::vector<std::size_t> entries_;  // of `arrivals_`, counted from one
  std::size_t due_ = 0;
  doubling relay_;
  bool is_doubling_ = false;
};

}  // namespace lockstep::detail::mpi
