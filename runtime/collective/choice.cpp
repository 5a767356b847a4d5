// Which algorithm a call gets.

#include <array>
#include <charconv>
#include <string>
#include <string_view>

#include <lockstep/error.hpp>

#include "collective/algorithms.hpp"
#include "os/environment.hpp"
#include "tuning/active_tuning.hpp"

namespace lockstep::detail {
namespace {

using algorithm = collective_algorithm;

constexpr std::size_t most_chunk_bytes = std::size_t{1} << 30;

algorithm algorithm_from_environment() {
  constexpr std::array<std::string_view, 5> names = {"automatic", "staged", "tree", "sliced",
                                                     "hierarchical"};
  const std::string_view text = support::setting("LOCKSTEP_ALGORITHM");
  if (text.empty()) return algorithm::automatic;
  const auto* const found = std::ranges::find(names, text);
  if (found == names.end()) {
    throw error("LOCKSTEP_ALGORITHM is \"" + std::string(text) +
                "\"; set it to automatic, staged, tree, sliced or hierarchical");
  }
  return static_cast<algorithm>(found - names.begin());
}

std::size_t chunk_from_environment() {
  const std::string_view text = support::setting("LOCKSTEP_CHUNK_BYTES");
  if (text.empty()) return support::tuned().chunk_bytes;
  std::size_t bytes = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), bytes);
  if (failure != std::errc() || end != text.end() || bytes == 0 || bytes > most_chunk_bytes) {
    throw error("LOCKSTEP_CHUNK_BYTES is \"" + std::string(text) +
                "\"; set it to a number of bytes from 1 to 1073741824");
  }
  return bytes;
}

bool applies(algorithm chosen, const terms& agreed, const collective_options& options) {
  if (chosen == algorithm::staged) {
    return !agreed.is_uneven_exchange() && agreed.input_bytes() <= options.chunk_bytes;
  }
  // An exact sum has no partial results that are as small as its items.
  if (agreed.call->code == opcode::exact_sum) return false;
  const pattern shape = agreed.shape();
  return shape == pattern::all_reduce || shape == pattern::reduce ||
         shape == pattern::reduce_scatter || shape == pattern::broadcast ||
         (shape == pattern::all_gather && chosen == algorithm::hierarchical);
}

algorithm best_for(const terms& agreed, const seating& seats, const collective_options& options) {
  if (seats.crews() == 1) return algorithm::sliced;
  if (agreed.input_bytes() > support::tuned().small_bytes) {
    const std::size_t domains = seats.domains().size();
    return domains > 1 && seats.ranks() > domains ? algorithm::hierarchical : algorithm::sliced;
  }
  // Many can read one stage at once, so a broadcast climbs only if it fits beside the gates.
  const bool suits_tree =
      agreed.shape() != pattern::broadcast || agreed.bytes() <= reduction_tree::bytes_in_line;
  return !seats.is_pair() && suits_tree && applies(algorithm::tree, agreed, options)
             ? algorithm::tree
             : algorithm::staged;
}

}  // namespace

collective_options resolve(collective_options options) {
  if (options.chunk_bytes > most_chunk_bytes) {
    throw error("a collective's chunk cannot be " +
                std::to_string(static_cast<std::ptrdiff_t>(options.chunk_bytes)) +
                " bytes; the most is 1 GiB");
  }
  if (options.algorithm == algorithm::automatic) options.algorithm = algorithm_from_environment();
  if (options.chunk_bytes == 0) options.chunk_bytes = chunk_from_environment();
  return options;
}

collective_algorithm choose_algorithm(const terms& agreed, const seating& seats,
                                      const collective_options& options) noexcept {
  const algorithm chosen = options.algorithm == algorithm::automatic
                               ? best_for(agreed, seats, options)
                               : options.algorithm;
  return applies(chosen, agreed, options) ? chosen : algorithm::sliced;
}

}  // namespace lockstep::detail
