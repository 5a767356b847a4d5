#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include <lockstep/plugin.h>

#include "context.hpp"
#include "cublas.hpp"

namespace lockstep::cuda {

class communicator;

/// The communicators whose collectives some work comes after. It may never end if one has failed.
using communicator_set = std::set<std::shared_ptr<communicator>>;

}  // namespace lockstep::cuda

struct lockstep_stream {
  lockstep_device& device;
  lockstep::cuda::owned<CUstream, &lockstep::cuda::driver_api::cuStreamDestroy> queue;
  lockstep::cuda::owned_event alarm;  ///< Wakes a thread that sleeps in `synchronize`.
  lockstep::cuda::communicator_set depends_on{};
  std::vector<const void*> arguments{};  ///< Reused, so that a launch does not allocate.
  std::optional<lockstep::cuda::cublas_handle> cublas{};  ///< From its first product on.
};

struct lockstep_event {
  lockstep::cuda::owned_event mark;
  lockstep::cuda::communicator_set depends_on;
};

namespace lockstep::cuda {

void create_stream(lockstep_device* device, lockstep_stream** stream);
void flush(lockstep_stream* stream);
void synchronize(lockstep_stream* stream);
void record(lockstep_stream* stream, lockstep_event** event);
void wait_for_event(lockstep_stream* stream, lockstep_event* event);

}  // namespace lockstep::cuda
