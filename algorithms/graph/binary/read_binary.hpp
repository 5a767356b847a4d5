#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include <lockstep/graph/detail/shared_array.hpp>
#include <lockstep/graph/load.hpp>

namespace lockstep::graph {

/// Whether a file that starts like this was written by `save`, even if it was spoilt since.
bool is_binary(std::string_view first_bytes);

/// Maps a regular file, read-only. Throws `load_error`.
detail::shared_array<std::byte> map_file(const std::filesystem::path& file);

/// Checks every byte, and gives a graph that points into them. They must be aligned to 8.
/// Throws `load_error`.
csr_graph read_binary(runtime& rt, const detail::shared_array<std::byte>& bytes,
                      const load_options& options, bool& has_weights);

}  // namespace lockstep::graph
