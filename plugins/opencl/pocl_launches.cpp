#include "opencl/pocl_launches.hpp"

namespace lockstep::opencl {

pocl_launches& pocl_launches::of(cl_kernel code) {
  struct registry {
    std::mutex mutex;
    std::map<std::string, pocl_launches> by_name;
  };
  // Never destroyed, since a static object's destructor may still launch.
  static registry& all = *new registry;
  const auto name = query<std::string>(cl().GetKernelInfo, CL_KERNEL_FUNCTION_NAME, code);
  const std::lock_guard lock(all.mutex);
  return all.by_name[name];
}

void pocl_launches::make_way(cl_command_queue queue, const size& threads) {
  std::erase_if(latest_, [&](const launch& earlier) {
    const shared_event done = earlier.done.lock();
    if (!done) return true;
    const bool same_size = earlier.threads == threads;
    if (earlier.queue == queue) return same_size;
    if (same_size) return false;
    cl_event event = done.get();
    cl().WaitForEvents(1, &event);  // A failure is for its own stream to report.
    return true;
  });
}

}  // namespace lockstep::opencl
