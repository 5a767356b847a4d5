#include "workers/fiber.hpp"

#include <exception>
#include <utility>

#include <cxxabi.h>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#elif defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#endif

namespace lockstep::detail {

exception_state& exception_state::of_this_thread() noexcept {
  return *reinterpret_cast<exception_state*>(abi::__cxa_get_globals());
}

fiber::fiber() noexcept {
#if defined(__SANITIZE_THREAD__)
  sanitizer_.handle = __tsan_get_current_fiber();
#endif
}

void fiber::prepare(std::function<void()> body, std::size_t stagger) {
  forget_last_run();
  body_ = std::move(body);
  exceptions_ = {};
  const std::size_t size = stack_.size() - stagger;
  context_ = boost::context::detail::make_fcontext(stack_.bottom() + size, size, start);
  sanitizer_ = {nullptr, stack_.bottom(), stack_.size()};
#if defined(__SANITIZE_THREAD__)
  sanitizer_.handle = __tsan_create_fiber(0);
#endif
}

void fiber::start(boost::context::detail::transfer_t from) noexcept {
  fiber& self = *static_cast<fiber*>(from.data);
  self.arrive(from);
  self.body_();
  std::terminate();
}

// Not instrumented, because ThreadSanitizer would log its entry on one fiber and its exit on the
// next.
__attribute__((no_sanitize("thread")))
#if defined(__clang__)
__attribute__((disable_sanitizer_instrumentation))
#endif
void fiber::announce_switch([[maybe_unused]] fiber& next, [[maybe_unused]] bool is_last) noexcept {
#if defined(__SANITIZE_ADDRESS__)
  __sanitizer_start_switch_fiber(is_last ? nullptr : &sanitizer_.handle, next.sanitizer_.bottom,
                                 next.sanitizer_.size);
#elif defined(__SANITIZE_THREAD__)
  __tsan_switch_to_fiber(next.sanitizer_.handle, 0);
#endif
}

// This is also how the bounds of the thread's own stack become known.
void fiber::finish_switch() noexcept {
#if defined(__SANITIZE_ADDRESS__)
  sanitizer_view& previous = switching_from_->sanitizer_;
  __sanitizer_finish_switch_fiber(sanitizer_.handle, &previous.bottom, &previous.size);
#endif
}

// A fiber's last frames never return, so the sanitizers are told that they are gone.
void fiber::forget_last_run() noexcept {
  if (stack_.bottom() == nullptr || context_ == nullptr) return;
#if defined(__SANITIZE_ADDRESS__)
  auto* const deepest = static_cast<std::byte*>(context_);
  __asan_unpoison_memory_region(
      deepest, static_cast<std::size_t>(stack_.bottom() + stack_.size() - deepest));
#elif defined(__SANITIZE_THREAD__)
  __tsan_destroy_fiber(sanitizer_.handle);
#endif
  context_ = nullptr;
}

}  // namespace lockstep::detail
