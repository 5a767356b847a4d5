#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

#include <lockstep/function_ref.hpp>

#include "os/draft_file.hpp"

namespace lockstep::detail::tracing {

/// Where a trace will go. It is checked at once, so that a long run does not end in a refusal, and
/// nothing is left on disk until `write`. Every failure is an `error` that names the file.
class destination {
 public:
  static std::unique_ptr<destination> exactly(const std::filesystem::path& file);

  /// "%p" stands for the process's id. If another process is tracing to the file, as a parent may
  /// be, the id goes before the extension.
  static std::unique_ptr<destination> from_environment(std::string setting);

  /// For one of several processes that asked for the same file: "run.process2.json".
  std::unique_ptr<destination> for_process(std::size_t id) const;

  destination(const std::filesystem::path& file, const char* advice);
  ~destination();
  destination(const destination&) = delete;
  destination& operator=(const destination&) = delete;

  const std::filesystem::path& path() const noexcept { return path_; }
  /// The same, before another process's claim changed it.
  const std::filesystem::path& wish() const noexcept { return wish_; }

  void write(function_ref<void(const support::draft_file&)> fill) const;

 private:
  static std::unique_ptr<destination> unclaimed(const std::filesystem::path& file,
                                                const char* advice);
  bool claim() noexcept;
  [[noreturn]] void refuse(const std::string& reason) const;

  std::filesystem::path path_;  // absolute, as the program may change its directory
  std::filesystem::path wish_;
  const char* advice_;
  int folder_ = -1;  // holds the claim
};

}  // namespace lockstep::detail::tracing
