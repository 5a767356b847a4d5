// What Lockstep is measured against.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <lockstep/device.hpp>

#include "race.hpp"

namespace lockstep::gpu {

/// Copies of one length. The host's memory is pinned.
struct copy_peers {
  std::string name;
  work within;
  work up;
  work down;
  work up_and_down;  ///< At once.
};

struct sparse_product {
  std::vector<std::uint32_t> offsets;
  std::vector<std::uint32_t> columns;
  std::vector<float> values;
  std::vector<float> x;
};

struct spmv_peer {
  std::string name;
  work multiply;
  std::function<std::vector<float>()> result;
};

/// The CUDA runtime's copies, and cuSPARSE's algorithms for sparse rows.
copy_peers cuda_copies(const device& gpu, std::size_t bytes);
std::vector<spmv_peer> cusparse_products(const device& gpu, const sparse_product& product);

/// Plain uses of Lockstep itself, so that the benchmarks can be tried on any device.
copy_peers stand_in_copies(const device& gpu, std::size_t bytes);
std::vector<spmv_peer> stand_in_products(const device& gpu, const sparse_product& product);

#ifdef LOCKSTEP_CUDA_PEERS
inline constexpr bool has_cuda_peers = true;
#else
inline constexpr bool has_cuda_peers = false;
#endif

inline copy_peers copies_for(const device& gpu, std::size_t bytes) {
  if constexpr (has_cuda_peers) {
    if (gpu.info().plugin == "cuda") return cuda_copies(gpu, bytes);
  }
  return stand_in_copies(gpu, bytes);
}

inline std::vector<spmv_peer> products_for(const device& gpu, const sparse_product& product) {
  if constexpr (has_cuda_peers) {
    if (gpu.info().plugin == "cuda") return cusparse_products(gpu, product);
  }
  return stand_in_products(gpu, product);
}

/// There is no target against a stand-in.
inline const char* verdict(const device& gpu, bool is_met) {
  if (!has_cuda_peers || gpu.info().plugin != "cuda") return "";
  return is_met ? "  target met" : "  target MISSED";
}

}  // namespace lockstep::gpu
