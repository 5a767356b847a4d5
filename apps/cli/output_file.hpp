#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "os/draft_file.hpp"

namespace lockstep::cli {

/// A file that appears whole or not at all: it is written under a temporary name, then renamed.
/// A symbolic link is followed and kept. A device or a pipe is written to directly, and "-" is
/// standard output. Every failure is an `error` that names the file.
class output_file {
 public:
  /// Checks that the file can be written, so that a long run does not end in a refusal. Nothing is
  /// left on disk until the first `write`. `flag` is the one that chose the name.
  explicit output_file(std::string name, std::string flag = "--output");
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  /// Without a `commit`, leaves any old file as it was.
  ~output_file();

  bool is_standard_output() const { return is_standard_output_; }

  void write(std::string_view text);
  void commit();

 private:
  support::draft_file& draft();
  void naming_failures(const std::function<void()>& step) const;
  [[noreturn]] void fail(int code) const;

  std::string name_;
  std::string flag_;
  std::optional<support::draft_file> draft_;
  int descriptor_ = -1;  // when writing directly
  bool is_standard_output_ = false;
};

/// Whether programs would take a file with this extension for something other than a plain table.
bool promises_other_format(std::string_view extension);

}  // namespace lockstep::cli
