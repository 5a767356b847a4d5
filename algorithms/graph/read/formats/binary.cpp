#include "../../binary/read_binary.hpp"
#include "formats.hpp"

namespace lockstep::graph::readers {
namespace {

detail::shared_array<std::byte> read_whole(reading& in) {
  std::vector<std::byte> bytes;  // which `new` aligns well enough
  std::size_t held = 0;
  for (std::size_t more = 1; more > 0; held += more) {
    if (held == bytes.size()) {
      const std::size_t room = held + held / 2 + 4096;
      in.check_size({.text_bytes = room}, 0);
      bytes.reserve(room);
      bytes.resize(room);
    }
    more = in.input().stream().read({reinterpret_cast<char*>(&bytes[held]), bytes.size() - held});
  }
  bytes.resize(held);
  return detail::shared_array<std::byte>::adopt(std::move(bytes));
}

}  // namespace

bool has_binary_signature(byte_stream& stream) { return is_binary(stream.peek(8)); }

csr_graph read_binary_file(reading& in) {
  if (!has_binary_signature(in.input().stream())) {
    throw load_error("this is not a binary graph, such as `lockstep graph convert` writes", 0);
  }
  const bool can_map =
      in.input().plain() != nullptr && in.file() != "-" && in.file() != "/dev/stdin";
  bool has_weights = false;
  csr_graph graph = read_binary(in.rt(), can_map ? map_file(in.file()) : read_whole(in),
                                in.options(), has_weights);
  if (has_weights) in.found_weights();
  return graph;
}

}  // namespace lockstep::graph::readers
