/* The host plug-in: devices that are plain memory, and the example to start from for writing one.
 *
 * It does all work at the call, which the ABI allows, so its streams and events hold nothing.
 * LOCKSTEP_HOST_DEVICES says how many devices there are. docs/plugins.md has the rest.
 */
#include "host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef HOST_PLUGIN_NAME
#define HOST_PLUGIN_NAME "host"
#endif

enum { most_arguments = 64 };

/* A kernel is called once for its whole grid. An argument points to the buffer or the value. */
typedef void kernel_function(const uint32_t* groups, const uint32_t* threads,
                             const void** arguments);

static __thread char message[512];

static const char* last_error(void) { return message; }

static lockstep_status fail(lockstep_status status, const char* reason) {
  snprintf(message, sizeof message, "%s", reason);
  return status;
}

static uint64_t memory_bytes(void) {
  return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static lockstep_status count_devices(uint32_t* count) {
  const char* setting = getenv("LOCKSTEP_HOST_DEVICES"); /* NOLINT(concurrency-mt-unsafe) */
  char* end = NULL;
  const long wanted = strtol(setting != NULL && *setting != '\0' ? setting : "2", &end, 10);
  if (*end != '\0' || wanted < 0 || wanted > 65536) {
    return fail(LOCKSTEP_INVALID, "LOCKSTEP_HOST_DEVICES is not a number from 0 to 65536");
  }
  *count = (uint32_t)wanted;
  return LOCKSTEP_OK;
}

static lockstep_status describe(uint32_t index, lockstep_device_info* info) {
  snprintf(info->name, sizeof info->name, "Host memory %u", index);
  info->memory_bytes = info->largest_allocation = memory_bytes();
  info->compute_units = 1;
  info->largest_group = 1024;
  info->has_double = 1;
  return LOCKSTEP_OK;
}

/* Lockstep only hands a handle back, so those that hold nothing can all point here. */
static char nothing;

static lockstep_status open_device(uint32_t index, lockstep_device** device) {
  *device = (lockstep_device*)&nothing;
  return LOCKSTEP_OK;
}
static void close_device(lockstep_device* device) {}

static lockstep_status allocate(lockstep_device* device, uint64_t bytes, lockstep_memory** memory) {
  void* data = NULL;
  if (bytes > memory_bytes() || posix_memalign(&data, 64, bytes) != 0) {
    return fail(LOCKSTEP_OUT_OF_MEMORY, "the host is out of memory");
  }
  *memory = data;
  return LOCKSTEP_OK;
}
static void release(lockstep_memory* memory) { free(memory); }

static lockstep_status allocate_pinned(lockstep_device* device, size_t bytes,
                                       lockstep_pinned** pinned, void** data) {
  lockstep_memory* memory = NULL;
  const lockstep_status status = allocate(device, bytes, &memory);
  *data = *pinned = (lockstep_pinned*)memory;
  return status;
}
static void release_pinned(lockstep_pinned* pinned) { free(pinned); }

static lockstep_status create_stream(lockstep_device* device, lockstep_stream** stream) {
  *stream = (lockstep_stream*)&nothing;
  return LOCKSTEP_OK;
}
static void destroy_stream(lockstep_stream* stream) {}
static lockstep_status is_done_already(lockstep_stream* stream) { return LOCKSTEP_OK; }

static lockstep_status record(lockstep_stream* stream, lockstep_event** event) {
  *event = (lockstep_event*)&nothing;
  return LOCKSTEP_OK;
}
static lockstep_status wait_for(lockstep_stream* stream, lockstep_event* event) {
  return LOCKSTEP_OK;
}
static void destroy_event(lockstep_event* event) {}

static lockstep_status upload(lockstep_stream* stream, const lockstep_address* to, const void* from,
                              size_t bytes) {
  memcpy(host_bytes(to), from, bytes);
  return LOCKSTEP_OK;
}
static lockstep_status download(lockstep_stream* stream, void* to, const lockstep_address* from,
                                size_t bytes) {
  memcpy(to, host_bytes(from), bytes);
  return LOCKSTEP_OK;
}
static lockstep_status copy(lockstep_stream* stream, const lockstep_address* to,
                            const lockstep_address* from, uint64_t bytes) {
  return upload(stream, to, host_bytes(from), bytes);
}
static int connect_to(lockstep_device* device, lockstep_device* peer) { return 1; }

static lockstep_status compile(lockstep_device* device, uint32_t dialect, const char* source,
                               const char* options, lockstep_program** program) {
  return fail(LOCKSTEP_UNSUPPORTED, "it has no compiler; load a shared library instead");
}

/* An image is the absolute path of a shared library. */
static lockstep_status load(lockstep_device* device, const void* image, size_t bytes,
                            lockstep_program** program) {
  char path[4096] = "";
  if (bytes < sizeof path) memcpy(path, image, bytes);
  if (path[0] != '/') return fail(LOCKSTEP_INVALID, "an image is a library's absolute path");
  *program = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  /* NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has its own */
  return *program != NULL ? LOCKSTEP_OK : fail(LOCKSTEP_INVALID, dlerror());
}
static void destroy_program(lockstep_program* program) { dlclose(program); }

static lockstep_status find_kernel(lockstep_program* program, const char* name,
                                   lockstep_kernel** kernel) {
  *kernel = dlsym(program, name);
  return *kernel != NULL ? LOCKSTEP_OK : fail(LOCKSTEP_INVALID, "the library does not export it");
}
static void destroy_kernel(lockstep_kernel* kernel) {}

static lockstep_status launch(lockstep_stream* stream, const lockstep_launch* call) {
  const void* arguments[most_arguments];
  if (call->argument_count > most_arguments) {
    return fail(LOCKSTEP_INVALID, "a kernel takes at most 64 arguments");
  }
  for (uint32_t i = 0; i < call->argument_count; ++i) {
    const lockstep_argument* given = call->arguments[i];
    arguments[i] = given->memory != NULL ? given->memory : given->value;
  }
  kernel_function* function = NULL;
  memcpy((void*)&function, (const void*)&call->kernel, sizeof function);
  function(call->groups, call->threads, arguments);
  return LOCKSTEP_OK;
}

const lockstep_plugin* lockstep_plugin_entry(void) {
  static const lockstep_plugin table = {
      .size = sizeof table,
      .abi_major = LOCKSTEP_ABI_MAJOR,
      .abi_minor = LOCKSTEP_ABI_MINOR,
      .name = HOST_PLUGIN_NAME,
      .last_error = last_error,
      .count_devices = count_devices,
      .describe = describe,
      .open = open_device,
      .close = close_device,
      .allocate = allocate,
      .release = release,
      .allocate_pinned = allocate_pinned,
      .release_pinned = release_pinned,
      .create_stream = create_stream,
      .destroy_stream = destroy_stream,
      .flush = is_done_already,
      .synchronize = is_done_already,
      .record = record,
      .wait = wait_for,
      .destroy_event = destroy_event,
      .upload = upload,
      .download = download,
      .copy = copy,
      .compile = compile,
      .load = load,
      .destroy_program = destroy_program,
      .find_kernel = find_kernel,
      .destroy_kernel = destroy_kernel,
      .launch = launch,
      .reduce = host_reduce,
      .connect = connect_to,
  };
  return &table;
}
