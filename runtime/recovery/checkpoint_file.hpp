// A snapshot as a file. docs/recovery.md has the format.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include <lockstep/recovery_options.hpp>

#include "os/draft_file.hpp"
#include "recovery/snapshot.hpp"

namespace lockstep::detail {

/// Every version begins like this, so that a newer file is not taken for a damaged one.
struct checkpoint_header {
  static constexpr std::array<char, 8> signature = {'L', 'S', 'T', 'E', 'P', 'C', 'K', 'P'};
  static constexpr std::uint64_t current_version = 1;

  std::array<char, 8> magic = signature;
  std::uint64_t version = current_version;
  std::uint64_t step = 0;
  std::uint64_t checksum = 0;  ///< Of the fields above.
};

/// Of a name, or of a setting's value.
inline constexpr std::size_t longest_checkpoint_text = 4096;

/// The file is not as it was written. The message says only how: "it is cut short".
class damaged_checkpoint : public checkpoint_error {
 public:
  using checkpoint_error::checkpoint_error;
};

std::uint64_t checksum_of(std::span<const std::byte> bytes) noexcept;

/// Throws `std::system_error`.
void write_checkpoint(const snapshot& state, const support::draft_file& file);

/// Throws `damaged_checkpoint`, or `checkpoint_error` if the file cannot be opened or is of another
/// version.
snapshot read_checkpoint(const std::filesystem::path& file);

}  // namespace lockstep::detail
