// The host's side of product.cl. The target needs lockstep_embed(TARGET .../product.cl).
#pragma once

#include <cstdint>
#include <string>

#include <lockstep/plugin.h>

namespace lockstep::plugin {

inline constexpr const char* product_source =
#include "product.cl.inc"
    ;

/// The part of the output that one group computes.
struct product_tile {
  std::uint32_t rows;
  std::uint32_t columns;
  std::uint32_t threads;

  std::string compiler_options() const {
    return "-DTILE_ROWS=" + std::to_string(rows) + " -DTILE_COLUMNS=" + std::to_string(columns) +
           (threads == 1 ? " -DFOR_CPU" : "");
  }

  /// Fewer than 2^31 for any output below 256 GiB.
  std::uint32_t groups_for(const lockstep_product& call) const noexcept {
    return ((call.rows + rows - 1) / rows) * ((call.columns + columns - 1) / columns);
  }
};

/// More rows would repay copying a panel better, but leave fewer tiles to share among the cores.
inline constexpr product_tile cpu_tile{.rows = 128, .columns = 32, .threads = 1};

/// Small, because a minibatch's products have few tiles to fill a GPU with.
inline constexpr product_tile gpu_tile{.rows = 32, .columns = 32, .threads = 64};

/// The kernel's first argument. The three allocations follow it.
struct product_job {
  struct placing {
    placing(const lockstep_address& first, std::uint32_t stride, bool is_transposed) noexcept
        : start(first.offset / sizeof(float)),
          down(is_transposed ? 1 : stride),
          across(is_transposed ? stride : 1) {}

    std::uint64_t start;
    std::uint32_t down;
    std::uint32_t across;
  };

  explicit product_job(const lockstep_product& call) noexcept
      : left(*call.left, call.left_stride, call.is_left_transposed != 0),
        right(*call.right, call.right_stride, call.is_right_transposed != 0),
        output(*call.output, call.output_stride, false),
        rows(call.rows),
        columns(call.columns),
        depth(call.depth) {}

  placing left;
  placing right;
  placing output;
  std::uint64_t rows;
  std::uint64_t columns;
  std::uint64_t depth;
};

}  // namespace lockstep::plugin
