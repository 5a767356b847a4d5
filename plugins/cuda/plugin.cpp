// NVIDIA GPUs, through the driver's API. docs/cuda.md describes the plug-in.

#include <lockstep/plugin.h>

#include "clique.hpp"
#include "common/errors.hpp"
#include "device.hpp"
#include "kernel.hpp"
#include "memory.hpp"
#include "multiplier.hpp"
#include "program.hpp"
#include "reducer.hpp"
#include "stream.hpp"

namespace lockstep::cuda {
namespace {

using plugin::guarded;

template <class Object>
void destroy(Object* object) noexcept {
  delete object;
}

constexpr lockstep_plugin table{
    .size = sizeof(lockstep_plugin),
    .abi_major = LOCKSTEP_ABI_MAJOR,
    .abi_minor = LOCKSTEP_ABI_MINOR,
    .name = "cuda",
    .last_error = plugin::last_error,
    .count_devices = guarded<count_devices>,
    .describe = guarded<describe>,
    .open = guarded<open_device>,
    .close = destroy,
    .allocate = guarded<allocate>,
    .release = destroy,
    .allocate_pinned = guarded<allocate_pinned>,
    .release_pinned = destroy,
    .create_stream = guarded<create_stream>,
    .destroy_stream = destroy,
    .flush = guarded<flush>,
    .synchronize = guarded<synchronize>,
    .record = guarded<record>,
    .wait = guarded<wait_for_event>,
    .destroy_event = destroy,
    .upload = guarded<upload>,
    .download = guarded<download>,
    .copy = guarded<copy>,
    .compile = guarded<compile>,
    .load = guarded<load>,
    .destroy_program = destroy,
    .find_kernel = guarded<find_kernel>,
    .destroy_kernel = destroy,
    .launch = guarded<launch>,
    .reduce = guarded<reduce>,
    .connect = connect_devices,
    .create_clique = guarded<create_clique>,
    .destroy_clique = destroy_clique,
    .collective = guarded<collective>,
    .multiply = guarded<multiply>,
};

}  // namespace
}  // namespace lockstep::cuda

const lockstep_plugin* lockstep_plugin_entry() { return &lockstep::cuda::table; }
