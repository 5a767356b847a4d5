// The ABI's table, over the classes in this folder.
#include <lockstep/plugin.h>

#include "opencl/catalog.hpp"
#include "opencl/device.hpp"
#include "opencl/kernel.hpp"
#include "opencl/memory.hpp"
#include "opencl/multiplier.hpp"
#include "opencl/program.hpp"
#include "opencl/reducer.hpp"
#include "opencl/stream.hpp"

namespace opencl = lockstep::opencl;

struct lockstep_device : opencl::device {
  using device::device;
  opencl::reducer reductions{*this};
  opencl::multiplier products{*this};
};
struct lockstep_pinned : opencl::pinned_memory {
  using pinned_memory::pinned_memory;
};
struct lockstep_stream : opencl::stream {
  explicit lockstep_stream(lockstep_device& owner)
      : stream(owner), reductions(owner.reductions), products(owner.products) {}
  opencl::reducer& reductions;
  opencl::multiplier& products;
};
struct lockstep_event {
  opencl::owned<cl_event> marker;
};
struct lockstep_program : opencl::program {
  using program::program;
};
struct lockstep_kernel : opencl::kernel {
  using kernel::kernel;
};

namespace {
namespace entry {

void count_devices(uint32_t* count) { *count = static_cast<uint32_t>(opencl::catalog().size()); }

void describe(uint32_t index, lockstep_device_info* info) {
  opencl::describe(opencl::catalog().at(index), *info);
}

void open(uint32_t index, lockstep_device** device) {
  *device = new lockstep_device(opencl::catalog().at(index));
}

void allocate(lockstep_device* device, uint64_t bytes, lockstep_memory** memory) {
  *memory = new lockstep_memory(*device, bytes);
}

void allocate_pinned(lockstep_device* device, size_t bytes, lockstep_pinned** pinned, void** data) {
  *pinned = new lockstep_pinned(*device, bytes);
  *data = (*pinned)->data();
}

void create_stream(lockstep_device* device, lockstep_stream** stream) {
  *stream = new lockstep_stream(*device);
}

void flush(lockstep_stream* stream) { stream->flush(); }

void synchronize(lockstep_stream* stream) { stream->synchronize(); }

void record(lockstep_stream* stream, lockstep_event** event) {
  *event = new lockstep_event{stream->record()};
}

void wait(lockstep_stream* stream, lockstep_event* event) { stream->wait_for(event->marker.get()); }

void upload(lockstep_stream* stream, const lockstep_address* to, const void* from, size_t bytes) {
  stream->upload(*to, from, bytes);
}

void download(lockstep_stream* stream, void* to, const lockstep_address* from, size_t bytes) {
  stream->download(to, *from, bytes);
}

void copy(lockstep_stream* stream, const lockstep_address* to, const lockstep_address* from,
          uint64_t bytes) {
  stream->copy(*to, *from, bytes);
}

void compile(lockstep_device* device, uint32_t dialect, const char* source, const char* options,
             lockstep_program** program) {
  *program = new lockstep_program(*device, dialect, source, options);
}

void load(lockstep_device* device, const void* image, size_t bytes, lockstep_program** program) {
  *program = new lockstep_program(*device, {static_cast<const unsigned char*>(image), bytes});
}

void find_kernel(lockstep_program* program, const char* name, lockstep_kernel** kernel) {
  *kernel = new lockstep_kernel(*program, name);
}

void launch(lockstep_stream* stream, const lockstep_launch* call) {
  call->kernel->launch(*stream, *call);
}

void reduce(lockstep_stream* stream, const lockstep_reduction* call) {
  stream->reductions.reduce(*stream, *call);
}

void multiply(lockstep_stream* stream, const lockstep_product* call) {
  stream->products.multiply(*stream, *call);
}

template <class Object>
void destroy(Object* object) noexcept {
  delete object;
}

}  // namespace entry
}  // namespace

const lockstep_plugin* lockstep_plugin_entry() {
  using lockstep::plugin::guarded;
  static constexpr lockstep_plugin table{
      .size = sizeof(lockstep_plugin),
      .abi_major = LOCKSTEP_ABI_MAJOR,
      .abi_minor = LOCKSTEP_ABI_MINOR,
      .name = "opencl",
      .last_error = lockstep::plugin::last_error,
      .count_devices = guarded<entry::count_devices>,
      .describe = guarded<entry::describe>,
      .open = guarded<entry::open>,
      .close = entry::destroy,
      .allocate = guarded<entry::allocate>,
      .release = entry::destroy,
      .allocate_pinned = guarded<entry::allocate_pinned>,
      .release_pinned = entry::destroy,
      .create_stream = guarded<entry::create_stream>,
      .destroy_stream = entry::destroy,
      .flush = guarded<entry::flush>,
      .synchronize = guarded<entry::synchronize>,
      .record = guarded<entry::record>,
      .wait = guarded<entry::wait>,
      .destroy_event = entry::destroy,
      .upload = guarded<entry::upload>,
      .download = guarded<entry::download>,
      .copy = guarded<entry::copy>,
      .compile = guarded<entry::compile>,
      .load = guarded<entry::load>,
      .destroy_program = entry::destroy,
      .find_kernel = guarded<entry::find_kernel>,
      .destroy_kernel = entry::destroy,
      .launch = guarded<entry::launch>,
      .reduce = guarded<entry::reduce>,
      .connect = nullptr,  // Devices share no context, and so no memory.
      .create_clique = nullptr,
      .destroy_clique = nullptr,
      .collective = nullptr,
      .multiply = guarded<entry::multiply>};
  return &table;
}
