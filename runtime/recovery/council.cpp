#include "recovery/council.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <lockstep/group.hpp>
#include <lockstep/operations.hpp>
#include <lockstep/process_group.hpp>
#include <lockstep/recovery_options.hpp>

namespace lockstep::detail {

bool is_worth_a_retry(const std::exception_ptr& failure) noexcept {
  try {
    std::rethrow_exception(failure);
  } catch (const cancelled&) {
    return false;
  } catch (const checkpoint_error&) {
    return false;
  } catch (...) {
    return true;
  }
}

std::string message_in(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

struct council::ballot {
  enum class state : std::uint8_t { past_retrying, failed, well };

  static ballot of_failure(std::size_t process, const std::exception_ptr& failure) noexcept {
    return {.process = static_cast<std::uint32_t>(process),
            .worst = is_worth_a_retry(failure) ? state::failed : state::past_retrying};
  }

  std::uint32_t process = 0;  ///< The first that is in the worst state.
  state worst = state::well;
  std::uint8_t occasions = 0;
  std::uint16_t bits = 0;
};

council::council(process_group* processes) noexcept : processes_(processes) {
  if (processes == nullptr) return;
  id_ = processes->id();
  size_ = processes->size();
}

council::council(group& speakers) noexcept
    : speakers_(&speakers), id_(speakers.id()), size_(speakers.size()) {}

template <class Call>
auto council::speak(const Call& call) {
  return speakers_ != nullptr ? call(*speakers_) : call(*processes_);
}

council::ballot council::vote(const ballot& own) {
  agreed_retry_.reset();
  const auto merge = [](const ballot& left, const ballot& right) {
    ballot both = right.worst < left.worst ? right : left;
    both.occasions = left.occasions | right.occasions;
    both.bits = left.bits | right.bits;
    return both;
  };
  return speak([&](auto& all) { return all.all_reduce(own, merge); });
}

std::exception_ptr council::share(const ballot& result, const std::exception_ptr& own) {
  state_writer text;
  if (id_ == result.process) text.put(message_in(own));
  broadcast(text, result.process);
  agreed_retry_ = result.worst == ballot::state::failed;
  if (own) return own;

  const std::string cause = "process " + std::to_string(result.process) +
                            " failed: " + state_reader("cause", text.bytes()).get<std::string>();
  return *agreed_retry_ ? std::make_exception_ptr(error(cause))
                        : std::make_exception_ptr(checkpoint_error(cause));
}

unsigned council::poll(occasion when, function_ref<unsigned()> work) {
  if (is_alone()) return work();
  ballot own{.occasions = static_cast<std::uint8_t>(when)};
  std::exception_ptr failure;
  try {
    own.bits = static_cast<std::uint16_t>(work());
  } catch (...) {
    if (speakers_ != nullptr) throw;
    failure = std::current_exception();
    own = ballot::of_failure(id_, failure);
  }

  const ballot result = vote(own);
  if (result.worst != ballot::state::well) std::rethrow_exception(share(result, failure));
  if (result.occasions != own.occasions) {
    agreed_retry_ = false;
    throw checkpoint_error("the processes are out of step: process " + std::to_string(id_) +
                           (when == occasion::cut   ? " came to a cut"
                            : when == occasion::end ? " came to the end of the run"
                                                    : " was in the middle of a step") +
                           " and another did not; all must make the same calls on their recovery");
  }
  return result.bits;
}

void council::together(function_ref<void()> work, occasion when) {
  poll(when, [&] { return work(), 0U; });
}

bool council::agrees_to_retry(const std::exception_ptr& failure) noexcept {
  if (is_alone()) return is_worth_a_retry(failure);
  try {
    if (!agreed_retry_) share(vote(ballot::of_failure(id_, failure)), failure);
  } catch (...) {
    return false;  // the group itself has failed
  }
  return std::exchange(agreed_retry_, std::nullopt).value_or(false);
}

std::uint64_t council::least(std::uint64_t own) {
  return is_alone() ? own : speak([&](auto& all) { return all.all_reduce(own, min); });
}

void council::broadcast(state_writer& bytes, std::size_t root) {
  if (is_alone()) return;
  speak([&](auto& all) {
    const std::size_t count = all.broadcast(bytes.bytes().size(), root);
    bytes.clear();  // the root's stay where they are
    all.broadcast(bytes.extend(count), root);
  });
}

void council::gather(std::span<const std::byte> own, state_writer& all) {
  speak([&](auto& members) {
    const std::size_t count = id_ == 0 ? 0 : own.size();
    std::vector<std::size_t> counts(size_);
    members.all_gather(std::span(&count, 1), counts);
    all.clear();
    const auto room = all.extend(id_ == 0 ? std::reduce(counts.begin(), counts.end()) : 0);
    members.gather(own.first(count), room, std::span<const std::size_t>(counts), 0);
  });
}

void council::scatter(state_writer& bytes, std::vector<std::size_t> counts) {
  speak([&](auto& all) {
    counts.resize(size_);
    all.broadcast(counts, 0);
    state_writer own;
    all.scatter(bytes.bytes(), own.extend(counts[id_]), std::span<const std::size_t>(counts), 0);
    bytes = std::move(own);
  });
}

}  // namespace lockstep::detail
