#include "ppo/peers.hpp"

#include <numeric>
#include <span>

namespace lockstep::rl::detail {

void peers::swap(callback<void(state_writer&)> write, callback<void(state_reader&)> read) {
  if (is_alone()) return;
  own_.clear();
  write(own_);
  const std::size_t count = own_.bytes().size();
  speakers_.all_gather(std::span(&count, 1), counts_);
  const std::size_t total = std::reduce(counts_.begin(), counts_.end());
  if (total == 0) return;

  all_.clear();
  speakers_.all_gather(own_.bytes(), all_.extend(total), std::span<const std::size_t>(counts_));
  state_reader all("another process's part", all_.bytes());
  for (std::size_t process = 0; process < counts_.size(); ++process) {
    state_reader in("another process's part", all.take(counts_[process]));
    if (process != speakers_.id() && !in.is_at_end()) read(in);
  }
}

void peers::announce(callback<void(state_writer&)> write, callback<void(state_reader&)> read) {
  const auto write_if_first = [&](state_writer& out) {
    if (is_first()) write(out);
  };
  swap(write_if_first, read);
}

}  // namespace lockstep::rl::detail
