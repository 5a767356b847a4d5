#include "cluster/mpi/network_reducer.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "cluster/mpi/library.hpp"

namespace lockstep::detail::mpi {
namespace {

struct arithmetic {
  MPI_Datatype type;
  MPI_Op operation;
  std::size_t bytes;
};

// Left out are the minimum and maximum of floats, which may drop a NaN, and of unsigned integers,
// which Open MPI 4.1 compares as signed; and 8- and 16-bit integers, whose sums it saturates in
// some lanes and wraps in others.
std::optional<arithmetic> arithmetic_for(format numbers, opcode code) noexcept {
  const bool is_wide =
      numbers == format::int64 || numbers == format::uint64 || numbers == format::float64;
  const bool is_float = numbers == format::float32 || numbers == format::float64;
  const bool is_signed = numbers == format::int32 || numbers == format::int64;
  if (!is_wide && !is_float && !is_signed && numbers != format::uint32) return std::nullopt;

  const std::size_t bytes = is_wide ? 8 : 4;
  const auto as = [&](MPI_Datatype narrow, MPI_Datatype wide, MPI_Op operation) {
    return arithmetic{is_wide ? wide : narrow, operation, bytes};
  };
  // Unsigned, since signed overflow is undefined.
  const auto on_bits = [&](MPI_Op operation) { return as(MPI_UINT32_T, MPI_UINT64_T, operation); };
  if (code == opcode::sum || code == opcode::product) {
    MPI_Op operation = code == opcode::sum ? MPI_SUM : MPI_PROD;
    return is_float ? as(MPI_FLOAT, MPI_DOUBLE, operation) : on_bits(operation);
  }
  if (is_signed && (code == opcode::min || code == opcode::max)) {
    return as(MPI_INT32_T, MPI_INT64_T, code == opcode::min ? MPI_MIN : MPI_MAX);
  }
  if (is_float || !is_bitwise(code)) return std::nullopt;
  if (code == opcode::bit_and) return on_bits(MPI_BAND);
  return on_bits(code == opcode::bit_or ? MPI_BOR : MPI_BXOR);
}

}  // namespace

void run_collective(function_ref<int(MPI_Request*)> start, std::shared_ptr<void> memory,
                    waiter wait) {
  MPI_Request request = MPI_REQUEST_NULL;
  bool has_started = false;
  try {
    wait([&] {
      if (!std::exchange(has_started, true)) check(start(&request));
      int has_ended = 0;
      check(MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE));
      return has_ended != 0;
    });
  } catch (...) {
    const auto turn = take_turn();
    if (has_started) abandon(std::move(memory));
    throw;
  }
}

MPI_Comm duplicate(MPI_Comm original, waiter wait) {
  const auto copy = std::make_shared<MPI_Comm>(MPI_COMM_NULL);
  run_collective([&](MPI_Request* request) { return MPI_Comm_idup(original, copy.get(), request); },
                 copy, wait);
  const auto turn = take_turn();
  check(MPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN));
  return *copy;
}

bool is_sound_in_network(format numbers, opcode code) noexcept {
  return arithmetic_for(numbers, code).has_value();
}

std::size_t reduce_with_mpi(MPI_Comm among, format numbers, opcode code, const std::byte* in,
                            std::byte* out, std::size_t values, stationery& paper, waiter wait) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the caller has asked
  const arithmetic kind = arithmetic_for(numbers, code).value();
  const letter room = paper.blank(values * kind.bytes);
  std::copy_n(in, room.bytes, room.body());
  const auto start = [&](MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, room.body(), static_cast<int>(values), kind.type,
                          kind.operation, among, request);
  };
  run_collective(start, room.start, wait);
  std::copy_n(room.body(), room.bytes, out);
  return room.bytes;
}

}  // namespace lockstep::detail::mpi
