// MPI's own all-reduce, for those who choose it.
#pragma once

#include <cstddef>
#include <memory>

#include <mpi.h>

#include <lockstep/detail/format.hpp>
#include <lockstep/detail/opcode.hpp>
#include <lockstep/function_ref.hpp>

#include "cluster/mpi/letter.hpp"

namespace lockstep::detail::mpi {

/// Waits until its argument, which must be called in turn, is true. It may throw instead.
using waiter = function_ref<void(function_ref<bool()>)>;

/// Starts a collective call of MPI's, in turn, and waits for it. Such a call cannot be cancelled,
/// so if the wait throws, the `memory` that it uses is kept for good.
void run_collective(function_ref<int(MPI_Request*)> start, std::shared_ptr<void> memory,
                    waiter wait);

/// Its errors are returned rather than fatal.
MPI_Comm duplicate(MPI_Comm original, waiter wait);

/// Whether MPI gives the results that Lockstep promises, but for the order of the arithmetic.
bool is_sound_in_network(format numbers, opcode code) noexcept;

/// Returns how many bytes the values take.
std::size_t reduce_with_mpi(MPI_Comm among, format numbers, opcode code, const std::byte* in,
                            std::byte* out, std::size_t values, stationery& paper, waiter wait);

}  // namespace lockstep::detail::mpi
