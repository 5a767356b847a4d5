#include "cluster/shared_memory/circle.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::detail::shm {

circle::circle(std::shared_ptr<home> base, std::vector<std::size_t> processes,
               std::size_t own_index, std::uint64_t identity)
    : base_(std::move(base)),
      processes_(std::move(processes)),
      ports_(processes_.size()),
      own_index_(own_index),
      identity_(identity),
      own_(base_->ports.open(identity)) {}

circle::~circle() {
  if (!base_->self.is_in_child()) base_->ports.close(own_, std::move(processes_), is_whole_);
}

bool circle::gather() {
  for (std::size_t member = 0; member < ports_.size(); ++member) {
    if (ports_[member] == nullptr)
      ports_[member] = base_->ports.find(processes_[member], identity_);
  }
  is_whole_ = std::ranges::count(ports_, nullptr) == 0;
  return is_whole_;
}

void circle::gather_first_ports() {
  for (std::size_t member = 0; member < ports_.size(); ++member) {
    ports_[member] = base_->ports.port_at(processes_[member], 0);
  }
  is_whole_ = true;
}

void circle::fail(std::string_view cause) noexcept {
  const std::lock_guard guard(failing_);
  if (has_failed()) return;
  own_.cause.write(cause);
  std::uint32_t nobody = 0;
  ports_[0]->first_to_fail.compare_exchange_strong(nobody,
                                                   static_cast<std::uint32_t>(own_index_ + 1));
}

}  // namespace lockstep::detail::shm
