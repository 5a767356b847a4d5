#include "pooled_mean.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <lockstep/dynamic_reduction.hpp>

namespace lockstep::train::detail {
namespace {

std::size_t sum_before(const std::vector<std::size_t>& counts, std::size_t index) {
  return std::reduce(counts.data(), counts.data() + index);
}

}  // namespace

pooled_mean::pooled_mean(process_group& processes, std::size_t parameters) : processes_(processes) {
  const std::size_t count = processes.size();
  for (std::size_t each = 0; each < count; ++each) {
    slices_.push_back(parameters * (each + 1) / count - parameters * each / count);
  }
}

void pooled_mean::expect(std::vector<member> members) {
  members_ = std::move(members);
  held_.assign(processes_.size(), 0);
  places_.clear();
  for (const member& each : members_) places_.push_back(held_[each.process]++);
  outgoing_.resize(held_[processes_.id()] * sum_before(slices_, slices_.size()));
  incoming_.resize(members_.size() * slices_[processes_.id()]);
}

void pooled_mean::hand_in(std::size_t index, std::span<const float> parameters) noexcept {
  const std::size_t own = held_[processes_.id()];
  std::size_t start = 0;
  for (const std::size_t length : slices_) {
    std::copy_n(parameters.data() + start, length,
                outgoing_.data() + start * own + places_[index] * length);
    start += length;
  }
}

void pooled_mean::find(std::span<float> mean) {
  if (std::ranges::none_of(members_, [](const member& each) { return each.weight > 0; })) return;
  const std::size_t id = processes_.id();
  std::vector<std::size_t> sent;
  std::vector<std::size_t> received;
  for (std::size_t other = 0; other < processes_.size(); ++other) {
    sent.push_back(held_[id] * slices_[other]);
    received.push_back(held_[other] * slices_[id]);
  }
  processes_.all_to_all(outgoing_, incoming_, std::span<const std::size_t>(sent),
                        std::span<const std::size_t>(received));

  const std::span<float> own = mean.subspan(sum_before(slices_, id), slices_[id]);
  dynamic_reduction<float> server(
      own.size(), {}, [own](const phase_summary&, std::span<const float> slice, double) {
        std::ranges::copy(slice, own.begin());
      });
  std::vector<dynamic_reduction<float>::member> proxies;
  proxies.reserve(members_.size());
  for (const member& each : members_) proxies.push_back(server.join(each.name));
  for (std::size_t at = 0; at < members_.size(); ++at) {
    const std::size_t start = sum_before(received, members_[at].process) + places_[at] * own.size();
    proxies[at].arrive(std::span(incoming_).subspan(start, own.size()), members_[at].weight);
  }
  processes_.all_gather(own, mean, std::span<const std::size_t>(slices_));
}

}  // namespace lockstep::train::detail
