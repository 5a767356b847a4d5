// The ABI's collectives, as calls to NCCL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <lockstep/plugin.h>

#include "communicator.hpp"

struct lockstep_clique {
  std::shared_ptr<lockstep::cuda::communicator> ranks;
  std::size_t size;
};

namespace lockstep::cuda {

void create_clique(lockstep_device* const* devices, std::uint32_t count, lockstep_clique** clique);
void destroy_clique(lockstep_clique* clique) noexcept;
void collective(lockstep_clique* clique, const lockstep_collective* call);

}  // namespace lockstep::cuda
