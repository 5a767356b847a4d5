#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace lockstep::support {

/// Writes all of the bytes, or throws `std::system_error`.
void write_fully(int descriptor, std::span<const std::byte> bytes);

/// A file that appears whole or not at all: it is written under a temporary name, then renamed.
/// It keeps a symbolic link, and an older file's mode. Failures are `std::system_error`.
class draft_file {
 public:
  explicit draft_file(std::filesystem::path target);

  /// For a caller that has the name `temporary` to itself. What a killed one left there is removed.
  draft_file(std::filesystem::path target, std::filesystem::path temporary);

  draft_file(const draft_file&) = delete;
  draft_file& operator=(const draft_file&) = delete;

  /// Without a `commit`, leaves any old file as it was.
  ~draft_file();

  void append(std::span<const std::byte> bytes) const { write_fully(descriptor_, bytes); }
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace lockstep::support
