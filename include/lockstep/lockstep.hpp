// The whole runtime. Each of these headers also works alone.
//
// Nothing in a `detail` folder or namespace is API, even where a public function returns it. A
// later version may add overloads, enumerators, and members at the end of a struct: so fill in
// options by name, as in `{.workers = 4}`. Any function that is not `noexcept` may throw
// `std::bad_alloc`.
#pragma once

#if __cplusplus < 202002L
#error "Lockstep needs C++20: compile with -std=c++20"
#else

#include <lockstep/barrier.hpp>
#include <lockstep/device.hpp>
#include <lockstep/device_buffer.hpp>
#include <lockstep/device_check.hpp>
#include <lockstep/device_group.hpp>
#include <lockstep/device_matrix.hpp>
#include <lockstep/distributed_array.hpp>
#include <lockstep/dynamic_barrier.hpp>
#include <lockstep/dynamic_reduction.hpp>
#include <lockstep/error.hpp>
#include <lockstep/error_feedback.hpp>
#include <lockstep/exact_accumulator.hpp>
#include <lockstep/group.hpp>
#include <lockstep/mailbox.hpp>
#include <lockstep/named_collective.hpp>
#include <lockstep/narrow.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/operations.hpp>
#include <lockstep/pending.hpp>
#include <lockstep/process_group.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/recovery.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/sense_barrier.hpp>
#include <lockstep/sparse_vector.hpp>
#include <lockstep/spawn.hpp>
#include <lockstep/stop_scope.hpp>
#include <lockstep/stream.hpp>
#include <lockstep/superstep.hpp>
#include <lockstep/topology.hpp>
#include <lockstep/tournament_barrier.hpp>
#include <lockstep/trace.hpp>
#include <lockstep/version.hpp>

#endif
