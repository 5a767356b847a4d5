#include <utility>

#include <lockstep/broken_barrier.hpp>

namespace lockstep {

broken_barrier::broken_barrier(const std::string& message, reason cause, std::size_t missing_count,
                               std::vector<std::size_t> missing)
    : error(message),
      cause_(cause),
      missing_count_(missing_count),
      missing_(std::make_shared<const std::vector<std::size_t>>(std::move(missing))) {}

std::span<const std::size_t> broken_barrier::missing() const noexcept { return *missing_; }

}  // namespace lockstep
