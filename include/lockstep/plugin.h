/* The interface between Lockstep and a device plug-in, in C99.
 *
 * A plug-in is a shared library named lockstep-NAME.so that exports `lockstep_plugin_entry`.
 *
 * Versions. The major versions must be equal. A minor version only appends fields and constants.
 * Every struct starts with its size as its writer knew it, and nobody touches a field beyond that.
 * No struct ends in padding, where a new field would leave its size as it was. Lockstep passes no
 * constant that is newer than the plug-in's minor version, and takes a status that it does not know
 * for LOCKSTEP_FAILED.
 *
 * Errors. A function that fails returns a status, leaves nothing to be released, and keeps a
 * message for `last_error`. Nothing may throw, print or exit. Work that fails after it was queued
 * is reported by `synchronize`, and the rest of its stream need not run.
 *
 * Threads. Any thread may call any function, and several at once, but each stream is used by one at
 * a time. Lockstep checks ranges, never passes a size of zero, and destroys nothing while other
 * objects or queued work still need it. Destroying must work on a device that has been lost.
 */
#ifndef LOCKSTEP_PLUGIN_H
#define LOCKSTEP_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LOCKSTEP_ABI_MAJOR 1
#define LOCKSTEP_ABI_MINOR 1

typedef int32_t lockstep_status;
enum {
  LOCKSTEP_OK = 0,
  LOCKSTEP_FAILED = 1,      /* for any other reason */
  LOCKSTEP_UNAVAILABLE = 2, /* a driver or library is missing */
  LOCKSTEP_UNSUPPORTED = 3,
  LOCKSTEP_INVALID = 4, /* such as a kernel's name or arguments */
  LOCKSTEP_OUT_OF_MEMORY = 5,
  LOCKSTEP_COMPILE_FAILED = 6, /* the message is the compiler's log */
  LOCKSTEP_DEVICE_LOST = 7     /* all later work on the device fails too */
};

/* Each plug-in defines these for itself. */
typedef struct lockstep_device lockstep_device;
typedef struct lockstep_memory lockstep_memory;
typedef struct lockstep_pinned lockstep_pinned;
typedef struct lockstep_stream lockstep_stream;
typedef struct lockstep_event lockstep_event;
typedef struct lockstep_program lockstep_program;
typedef struct lockstep_kernel lockstep_kernel;
typedef struct lockstep_clique lockstep_clique;

/* Lockstep zeroes it and sets `size`. Texts end with a zero byte. */
typedef struct lockstep_device_info {
  size_t size;
  char name[128];
  char pci_address[16]; /* "0000:3b:00.0", or empty */
  char language[16];    /* "cuda", "opencl", or empty for no compiler */
  uint32_t compute_units;
  uint32_t largest_group; /* threads */
  uint32_t has_double;
  uint64_t memory_bytes;
  uint64_t largest_allocation;
} lockstep_device_info;

/* The device's own language, or the part of OpenCL C that docs/kernels.md lists. In that, no
 * multiplication is fused with an addition, and subnormals are kept. */
enum { LOCKSTEP_NATIVE_SOURCE = 0, LOCKSTEP_PORTABLE_SOURCE = 1 };

/* A place in a device's memory. */
typedef struct lockstep_address {
  size_t size;
  lockstep_memory* memory;
  uint64_t offset; /* in bytes */
} lockstep_address;

/* A kernel's argument: a whole allocation, or else `bytes` bytes that are copied at the launch. */
typedef struct lockstep_argument {
  size_t size;
  lockstep_memory* memory;
  const void* value; /* if both are null, the kernel gets a null pointer */
  size_t bytes;
} lockstep_argument;

typedef struct lockstep_launch {
  size_t size;
  lockstep_kernel* kernel;
  uint32_t groups[3];
  uint32_t threads[3]; /* in each group */
  const lockstep_argument* const* arguments;
  size_t argument_count;
} lockstep_launch;

enum { LOCKSTEP_FLOAT32 = 0, LOCKSTEP_FLOAT16 = 1, LOCKSTEP_BFLOAT16 = 2 };
enum { LOCKSTEP_SUM = 0, LOCKSTEP_PRODUCT = 1, LOCKSTEP_MIN = 2, LOCKSTEP_MAX = 3 };
enum { LOCKSTEP_MOST_INPUTS = 8 };

/* Item by item, to the same bits as the CPU gives:
 *
 *  1. Widen each input to float32, keeping subnormals.
 *  2. Combine neighbours until one is left. For five inputs: ((0 1) (2 3)) 4. Nothing is fused.
 *     min(a, b) is b if b < a or b is NaN, and otherwise a; max likewise.
 *  3. Divide by `divisor`, correctly rounded, unless it is 1.
 *  4. Round to nearest even in the output's format. Any NaN will do for a NaN.
 *
 * Offsets need only an item's alignment. The output may be at an input of the same format. */
typedef struct lockstep_reduction {
  size_t size;
  const lockstep_address* const* inputs;
  uint32_t input_count; /* from 1 to LOCKSTEP_MOST_INPUTS */
  uint32_t input_format;
  const lockstep_address* output;
  uint32_t output_format;
  uint32_t operation;
  uint32_t divisor;
  uint64_t items;
} lockstep_reduction;

enum {
  LOCKSTEP_ALL_REDUCE = 0,
  LOCKSTEP_BROADCAST = 1,
  LOCKSTEP_GATHER = 2,
  LOCKSTEP_ALL_GATHER = 3,
  LOCKSTEP_REDUCE_SCATTER = 4
};

/* One call for all of a clique's devices, in the vendor's own order of arithmetic. The three lists
 * have an entry for each device; an address that the call does not use is null. */
typedef struct lockstep_collective {
  size_t size;
  uint32_t kind;
  uint32_t format;
  uint32_t operation;
  uint32_t is_mean;
  uint32_t root;
  uint64_t items; /* in the shorter of the input and the output */
  lockstep_stream* const* streams;
  const lockstep_address* const* inputs;
  const lockstep_address* const* outputs;
} lockstep_collective;

/* output = left × right, for `rows` by `depth` times `depth` by `columns` items. Each matrix lies
 * row after row, `stride` items apart, unless it is transposed: then its columns lie so. The
 * arithmetic is float32, in an order that the plug-in chooses but repeats for the same call. Sides
 * and strides are from 1 to 2^31 - 1. The output overlaps no input, and what it held does not
 * matter. */
typedef struct lockstep_product {
  size_t size;
  const lockstep_address* left;
  const lockstep_address* right;
  const lockstep_address* output;
  uint32_t rows;
  uint32_t columns;
  uint32_t depth;
  uint32_t left_stride;
  uint32_t right_stride;
  uint32_t output_stride;
  uint32_t is_left_transposed;
  uint32_t is_right_transposed;
} lockstep_product;

typedef struct lockstep_plugin {
  size_t size;
  uint32_t abi_major;
  uint32_t abi_minor;
  const char* name; /* lower-case letters, digits and underscores: the "cuda" of "cuda:0" */

  /* About the calling thread's latest failure. It lasts until that thread's next call. */
  const char* (*last_error)(void);

  /* Called first, and once. This is where a plug-in loads its driver. */
  lockstep_status (*count_devices)(uint32_t* count);
  lockstep_status (*describe)(uint32_t index, lockstep_device_info* info);

  /* A device is open at most once at a time. */
  lockstep_status (*open)(uint32_t index, lockstep_device** device);
  void (*close)(lockstep_device* device);

  lockstep_status (*allocate)(lockstep_device* device, uint64_t bytes, lockstep_memory** memory);
  void (*release)(lockstep_memory* memory);

  /* Host memory that copies reach directly, aligned to at least 64 bytes. */
  lockstep_status (*allocate_pinned)(lockstep_device* device, size_t bytes,
                                     lockstep_pinned** pinned, void** data);
  void (*release_pinned)(lockstep_pinned* pinned);

  /* A stream's work runs in order, and different streams may overlap. */
  lockstep_status (*create_stream)(lockstep_device* device, lockstep_stream** stream);
  void (*destroy_stream)(lockstep_stream* stream);

  /* Starts all that has been queued, without waiting for it. */
  lockstep_status (*flush)(lockstep_stream* stream);

  /* Returns when none of the stream's work is running or will run, even on failure. Unless the
   * device is lost, the stream can be used again. */
  lockstep_status (*synchronize)(lockstep_stream* stream);

  /* An event marks the work queued so far. Another stream of the same device can wait for it, and
   * it may be destroyed as soon as that wait is queued. */
  lockstep_status (*record)(lockstep_stream* stream, lockstep_event** event);
  lockstep_status (*wait)(lockstep_stream* stream, lockstep_event* event);
  void (*destroy_event)(lockstep_event* event);

  /* Host memory may be pinned or not. It is in use until the copy has finished. */
  lockstep_status (*upload)(lockstep_stream* stream, const lockstep_address* to, const void* from,
                            size_t bytes);
  lockstep_status (*download)(lockstep_stream* stream, void* to, const lockstep_address* from,
                              size_t bytes);

  /* To the stream's device, from the same one or a peer. The two ranges do not overlap. */
  lockstep_status (*copy)(lockstep_stream* stream, const lockstep_address* to,
                          const lockstep_address* from, uint64_t bytes);

  /* Texts end with a zero byte. An image is what the plug-in's documentation says. */
  lockstep_status (*compile)(lockstep_device* device, uint32_t dialect, const char* source,
                             const char* options, lockstep_program** program);
  lockstep_status (*load)(lockstep_device* device, const void* image, size_t bytes,
                          lockstep_program** program);
  void (*destroy_program)(lockstep_program* program);
  lockstep_status (*find_kernel)(lockstep_program* program, const char* name,
                                 lockstep_kernel** kernel);
  void (*destroy_kernel)(lockstep_kernel* kernel);

  /* Several threads may launch one kernel at once. */
  lockstep_status (*launch)(lockstep_stream* stream, const lockstep_launch* launch);
  lockstep_status (*reduce)(lockstep_stream* stream, const lockstep_reduction* reduction);

  /* The rest are optional, and null in a plug-in that lacks them. */

  /* Says whether `copy` can bring `peer`'s memory to `device`, and prepares for that. */
  int (*connect)(lockstep_device* device, lockstep_device* peer);

  lockstep_status (*create_clique)(lockstep_device* const* devices, uint32_t count,
                                   lockstep_clique** clique);
  void (*destroy_clique)(lockstep_clique* clique);
  lockstep_status (*collective)(lockstep_clique* clique, const lockstep_collective* call);

  /* From version 1.1. A stream's first call may compile, or load a library. */
  lockstep_status (*multiply)(lockstep_stream* stream, const lockstep_product* product);
} lockstep_plugin;

/* Does nothing but return a table that lasts as long as the library, which is never unloaded. */
__attribute__((visibility("default"))) const lockstep_plugin* lockstep_plugin_entry(void);

#ifdef __cplusplus
}
#endif
#endif
