#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include <lockstep/recovery_options.hpp>

#include "recovery/snapshot.hpp"

namespace lockstep::detail {

/// The folder of one run's checkpoints, which it holds against other runs. It leaves alone any file
/// that is not its own. Failures are `checkpoint_error`.
class checkpoint_folder {
 public:
  explicit checkpoint_folder(const recovery_options& options);
  ~checkpoint_folder();

  /// The latest checkpoint that is whole, or nothing if there are none at all.
  std::optional<snapshot> read_latest(
      const std::function<void(const recovery_notice&)>& tell) const;

  /// Once a run goes on from `step`, renames the damaged ones after it, so that they do not count
  /// among those kept.
  void set_aside_after(std::uint64_t step) const;

  /// Removes old ones only when the new one is safe on disk.
  void write(const snapshot& state) const;

  std::filesystem::path file_of(std::uint64_t step) const;

  /// The step of the latest checkpoint in a folder that is only looked at, or else zero.
  static std::uint64_t latest_in(const std::filesystem::path& folder);

 private:
  class descriptor {
   public:
    descriptor(const std::filesystem::path& file, int flags);
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor();
    int number() const noexcept { return number_; }

   private:
    int number_;
  };

  void claim();
  std::vector<std::uint64_t> steps_latest_first() const;

  std::filesystem::path path_;
  std::size_t kept_;
  std::optional<descriptor> lock_;
};

}  // namespace lockstep::detail
