// An all-gather in log2(n) steps for any n (Bruck and others, 1997), which is also a dissemination
// barrier. In step k, each process passes all that it has to the one 2^k places on. Blocks lie in
// the order of their distance behind this process, so every step moves one run of bytes.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/range.hpp>

#include "cluster/mpi/letter.hpp"

namespace lockstep::detail::mpi {

class doubling {
 public:
  /// What `advance` asks to have sent.
  struct piece {
    std::size_t to;
    std::size_t step;
    std::size_t index;
    const std::byte* data;
    std::size_t bytes;
  };

  doubling(std::size_t place, std::size_t processes) noexcept
      : place_(place), processes_(processes) {}

  /// Then fill this process's block, and `advance`.
  void begin(function_ref<std::size_t(std::size_t)> length_from);

  /// At a multiple of 16 bytes.
  std::byte* block_of(std::size_t origin) const noexcept {
    return blocks_.data() + offsets_[(place_ + processes_ - origin) % processes_];
  }

  /// Steps may arrive in any order. Says whether the letter is one that was due.
  [[nodiscard]] bool take(const letter& arrived);
  void advance(function_ref<void(const piece&)> send);

  /// Whose step is needed next, unless it is complete or has not begun.
  std::optional<std::size_t> awaited() const noexcept;

 private:
  std::size_t blocks_in(std::size_t step) const noexcept;
  range incoming(std::size_t step) const noexcept;

  std::size_t place_;
  std::size_t processes_;
  std::vector<std::size_t> offsets_;
  byte_buffer blocks_;
  std::vector<std::size_t> pieces_due_;  // for each step
  std::size_t steps_sent_ = 0;
};

}  // namespace lockstep::detail::mpi
