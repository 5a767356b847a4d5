#include "cluster/mpi/hints.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "cluster/mpi/routes.hpp"

namespace lockstep::detail::mpi {
namespace {

using namespace std::chrono_literals;

constexpr auto first_hint_after = 50ms;
/// Hints are repeated and run out, since whoever gave one may have been cut off since.
constexpr auto hint_repeat = 1s;
constexpr auto hint_life = 3 * hint_repeat;
constexpr std::size_t most_blamed = letter::longest_short / sizeof(std::size_t);

}  // namespace

std::vector<std::size_t> blame(const line& on, const std::vector<std::size_t>& awaited) {
  std::vector<std::size_t> blamed;
  const deadline now = clock::now();
  for (const std::size_t each : awaited) {
    const auto found = on.hints.find(each);
    if (found == on.hints.end() || found->second.first.bytes == 0 ||
        found->second.first.head().round > on.finished || now > found->second.second + hint_life) {
      blamed.push_back(each);
      continue;
    }
    const letter& hint = found->second.first;
    const std::size_t before = blamed.size();
    blamed.resize(before + hint.bytes / sizeof(std::size_t));
    std::memcpy(&blamed[before], hint.body(), hint.bytes);
  }
  std::erase(blamed, on.place);
  std::ranges::sort(blamed);
  blamed.erase(std::unique(blamed.begin(), blamed.end()), blamed.end());
  return blamed;
}

bool hints::is_due(std::chrono::nanoseconds waited) const noexcept {
  return waited >= first_hint_after && line_.members.size() > most_without_relays;
}

void hints::give(std::vector<std::size_t> blamed) {
  blamed.resize(std::min(blamed.size(), most_blamed));
  const deadline now = clock::now();
  if (blamed == given_ && now < given_at_ + hint_repeat) return;
  given_ = std::move(blamed);
  given_at_ = now;

  const auto words = std::as_bytes(std::span(given_));
  const letter hint =
      board_.paper().blank(words.size(), {.line = line_.id,
                                          .round = line_.finished,
                                          .origin = static_cast<std::uint32_t>(line_.place),
                                          .kind = purport::hint});
  std::ranges::copy(words, hint.body());
  for (const std::size_t to : followers(line_.place, line_.members.size())) {
    board_.send(line_, to, hint, {});
  }
}

void hints::withdraw() {
  if (!given_.empty()) give({});
}

}  // namespace lockstep::detail::mpi
