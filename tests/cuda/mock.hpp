// What the tests see of the mock driver, NCCL and cuBLAS. They keep a GPU's memory on the host,
// check each call against NVIDIA's rules, and record launches and collectives without running them.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <cuda.h>

// cuda.h leaves these types incomplete.
// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st {
  int architecture = 90;
  bool has_peers = true;
  int retained = 0;
  CUresult fault = CUDA_SUCCESS;  ///< Sticky.
  std::set<CUcontext> peers;
};

struct CUstream_st {
  unsigned flags = 0;
  bool is_slow = false;   ///< Busy until a thread sleeps for it.
  bool is_stuck = false;  ///< In a collective, until that is aborted.
  std::vector<CUstream> comes_after;
};

struct CUevent_st {
  unsigned flags = 0;
  CUstream stream = nullptr;
};

struct CUfunc_st {
  CUmodule owner = nullptr;
  std::string name;
  std::vector<std::size_t> parameter_bytes;
};

struct CUmod_st {
  std::string image;
  std::map<std::string, CUfunc_st> functions;
};
// NOLINTEND(readability-identifier-naming)

namespace mock {

struct launch {
  std::string kernel;
  std::array<unsigned, 3> groups;
  std::array<unsigned, 3> threads;
  std::vector<std::string> arguments;  ///< The bytes of each.
};

struct collective_call {
  std::string name;
  int rank;
  CUdeviceptr in;
  CUdeviceptr out;
  std::size_t items;
  int type;
  int detail;  ///< The operation, the root or the peer.
  CUstream stream;

  bool operator==(const collective_call&) const = default;
};

struct machine {
  // To be set.
  std::array<CUctx_st, 3> gpus;
  int version = CUDA_VERSION;
  CUresult start = CUDA_SUCCESS;
  int calls_until_failure = -1;
  bool tells_parameters = true;
  bool collectives_hang = false;
  int nccl_calls_until_failure = -1;
  int cublas_calls_until_failure = -1;
  int failed_rank = -1;  ///< Which has an asynchronous error.

  // To be read.
  std::vector<std::string> misuses;
  std::map<const void*, CUcontext> alive;
  std::map<CUdeviceptr, std::size_t> allocations;
  std::deque<CUstream_st> streams;
  std::deque<CUevent_st> events;
  std::deque<CUmod_st> modules;
  std::vector<launch> launches;
  std::vector<std::vector<collective_call>> groups;
  std::vector<CUstream> products;  ///< The stream of each that cuBLAS computed.
  std::vector<int> nccl_ordinals;
  int communicators = 0;
  int aborts = 0;
  int sleeps = 0;
  int peer_copies = 0;

  /// Notes a call that the real library would not have to survive.
  bool require(bool holds, const std::string& rule) {
    if (!holds) misuses.push_back(rule);
    return holds;
  }
};

inline constexpr std::size_t memory_bytes = 256 << 20;

/// Tests use it only while no other thread calls the plug-in.
machine& state();
std::mutex& state_mutex();

/// The calling thread's.
std::vector<CUcontext>& context_stack();

/// The sizes of each kernel's parameters, read from real PTX, a cubin or an uncompressed fatbin.
std::map<std::string, std::vector<std::size_t>> signatures_in(const std::string& image);

/// As many bytes as the image's own headers say, since that is all that the driver is told.
std::string image_at(const char* start);

}  // namespace mock
