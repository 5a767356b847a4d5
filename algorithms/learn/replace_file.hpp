#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace lockstep::learn {

/// Makes `file` hold these pieces, whole or not at all. It keeps a symbolic link, and an older
/// file's mode. Throws `error`.
void replace_file(const std::filesystem::path& file,
                  std::span<const std::span<const std::byte>> pieces);

}  // namespace lockstep::learn
