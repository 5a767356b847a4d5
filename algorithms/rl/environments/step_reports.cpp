#include "environments/step_reports.hpp"

#include <algorithm>

namespace lockstep::rl::detail {

std::string about_entity(std::uint64_t id, const std::string& what) {
  return "entity " + std::to_string(id) + " " + what;
}

void step_reports::clear() noexcept {
  entries_.clear();
  observations_.clear();
  allowed_.clear();
  episode_end_ = ending::none;
  mistake_.clear();
}

void step_reports::report(const entity& one) {
  if (mistake_.empty()) mistake_ = mistake_in(one);
  if (!mistake_.empty()) return;

  entries_.push_back({one.id, one.reward, one.ending, entries_.size()});
  observations_.insert(observations_.end(), one.observation.begin(), one.observation.end());
  allowed_.insert(allowed_.end(), one.allowed.begin(), one.allowed.end());
  // Fills in for an observation or a mask that was left out.
  observations_.resize(entries_.size() * shape_.observations, 0);
  allowed_.resize(entries_.size() * mask_size(), 1);
}

void step_reports::end_episode(ending how) {
  if (how > ending::truncated && mistake_.empty()) mistake_ = "the episode has an unknown ending";
  if (how != ending::none && episode_end_ != ending::terminated) episode_end_ = how;
}

void step_reports::close() {
  std::ranges::sort(entries_, {}, &entry::id);
  const auto twin = std::ranges::adjacent_find(entries_, {}, &entry::id);
  if (twin != entries_.end() && mistake_.empty()) {
    mistake_ = about_entity(twin->id, "was reported twice");
  }
}

std::span<const float> step_reports::observation(const entry& one) const noexcept {
  return std::span(observations_).subspan(one.arrival * shape_.observations, shape_.observations);
}

std::span<const std::uint8_t> step_reports::allowed(const entry& one) const noexcept {
  return std::span(allowed_).subspan(one.arrival * mask_size(), mask_size());
}

std::string step_reports::mistake_in(const entity& one) const {
  const auto wrong_size = [&](const char* what, std::size_t size, std::size_t expected) {
    return about_entity(one.id, what + std::to_string(size) + " values, but the spaces say " +
                                    std::to_string(expected));
  };
  if (one.ending > ending::truncated) return about_entity(one.id, "has an unknown ending");

  const bool is_left_out = one.observation.empty() && one.ending == ending::terminated;
  if (one.observation.size() != shape_.observations && !is_left_out) {
    return wrong_size("has an observation of ", one.observation.size(), shape_.observations);
  }
  if (one.allowed.empty() || one.allowed.size() == mask_size()) return {};
  if (!shape_.has_masks) return about_entity(one.id, "has a mask, but has_masks is not set");
  return wrong_size("has a mask of ", one.allowed.size(), mask_size());
}

}  // namespace lockstep::rl::detail
