#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "opencl/library.hpp"

namespace lockstep::opencl {

using shared_event = std::shared_ptr<std::remove_pointer_t<cl_event>>;

/// Keeps PoCL before 6.0 from running one kernel at two sizes at once, which aborts the process.
///
/// PoCL caches a kernel's machine code for the whole process, with an entry for each width of grid
/// that it has outgrown. A launch takes the entry that fits it, but gives back whichever is newest.
class pocl_launches {
 public:
  using size = std::array<std::size_t, 3>;

  /// There is one record for each name, as one source gives the same code on any device.
  static pocl_launches& of(cl_kernel code);

  /// Waits for other queues' launches of another size, then calls `enqueue`, which gives the event.
  template <class Enqueue>
  void admit(cl_command_queue queue, const size& threads, Enqueue enqueue) {
    const std::lock_guard lock(mutex_);
    make_way(queue, threads);
    latest_.push_back({queue, threads, enqueue()});
  }

 private:
  struct launch {
    cl_command_queue queue;
    size threads;
    shared_event::weak_type done;  ///< Its stream lets go once it has finished.
  };

  void make_way(cl_command_queue queue, const size& threads);

  std::mutex mutex_;
  std::vector<launch> latest_;  ///< One for each queue and size.
};

}  // namespace lockstep::opencl
