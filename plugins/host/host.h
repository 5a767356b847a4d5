#ifndef HOST_H
#define HOST_H

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* for posix_memalign and the size of memory */
#endif

#include <lockstep/plugin.h>

/* A `lockstep_memory` is the allocation's first byte. */
static inline char* host_bytes(const lockstep_address* address) {
  return (char*)address->memory + address->offset;
}

lockstep_status host_reduce(lockstep_stream* stream, const lockstep_reduction* call);

#endif
