#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <lockstep/rl/scene.hpp>

namespace lockstep::rl::detail {

/// What one instance reported in one reset or step. It notes the first broken rule instead of
/// throwing, because its caller may be written in C.
class step_reports final : public scene {
 public:
  struct entry {
    std::uint64_t id;
    float reward;
    ending end;
    std::size_t arrival;
  };

  explicit step_reports(const spaces& shape) : shape_(shape) {}

  void clear() noexcept;
  void report(const entity& one) override;
  void end_episode(ending how) override;

  /// Sorts the entries by id, so that nothing depends on the order of the reports.
  void close();

  /// Empty if there was none.
  const std::string& mistake() const noexcept { return mistake_; }
  ending episode_end() const noexcept { return episode_end_; }
  std::span<const entry> entries() const noexcept { return entries_; }
  std::span<const float> observation(const entry& one) const noexcept;
  std::span<const std::uint8_t> allowed(const entry& one) const noexcept;

 private:
  std::string mistake_in(const entity& one) const;
  std::size_t mask_size() const noexcept { return shape_.has_masks ? shape_.choices : 0; }

  const spaces& shape_;
  std::vector<entry> entries_;
  std::vector<float> observations_;  // these two in the order of arrival
  std::vector<std::uint8_t> allowed_;
  ending episode_end_ = ending::none;
  std::string mistake_;
};

/// "entity 7 " and then `what`.
std::string about_entity(std::uint64_t id, const std::string& what);

}  // namespace lockstep::rl::detail
