// One stack and the state that must follow it across a switch. The switch itself is
// Boost.Context's.
#pragma once

#include <cstddef>
#include <functional>

#include <boost/context/detail/fcontext.hpp>

#include "workers/stack_pool.hpp"

#if defined(__has_feature)
#if __has_feature(address_sanitizer) && !defined(__SANITIZE_ADDRESS__)
#define __SANITIZE_ADDRESS__ 1  // GCC's spelling
#elif __has_feature(thread_sanitizer) && !defined(__SANITIZE_THREAD__)
#define __SANITIZE_THREAD__ 1  // GCC's spelling
#endif
#endif

namespace lockstep::detail {

/// The Itanium C++ ABI's record of a thread's exceptions. Each fiber needs its own, or a switch
/// inside a catch block or a destructor would rethrow or free another fiber's exception.
struct exception_state {
  void* caught = nullptr;
  unsigned uncaught = 0;

  static exception_state& of_this_thread() noexcept;
};

class alignas(64) fiber {
 public:
  /// Stands for the calling thread's own stack.
  fiber() noexcept;
  explicit fiber(stack memory) noexcept : stack_(std::move(memory)) {}
  ~fiber() { forget_last_run(); }
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;

  /// Makes the next switch to this fiber call `body`, which must end by switching away for good.
  void prepare(std::function<void()> body, std::size_t stagger);

  /// Returns when some fiber switches back. `thread` is `exception_state::of_this_thread()`.
  [[gnu::always_inline]] void switch_to(fiber& next, exception_state& thread,
                                        bool is_last = false) noexcept {
    exceptions_ = thread;
    thread = next.exceptions_;
    if constexpr (is_sanitized) announce_switch(next, is_last);
    next.switching_from_ = this;
    arrive(boost::context::detail::jump_fcontext(next.context_, &next));
  }

  /// Fetches the frames that the fiber will return through, and their page's translation.
  [[gnu::always_inline]] void prefetch() const noexcept {
    constexpr std::size_t line = 64;
    for (std::size_t i = 0; i < 6; ++i)
      __builtin_prefetch(static_cast<std::byte*>(context_) + i * line);
  }

  stack take_stack() noexcept {
    forget_last_run();
    return std::move(stack_);
  }

  /// What the stall report calls it. With the next three, it is all that a switch touches.
  std::size_t label = 0;

 private:
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  static constexpr bool is_sanitized = true;
#else
  static constexpr bool is_sanitized = false;
#endif

  static void start(boost::context::detail::transfer_t from) noexcept;
  void arrive(boost::context::detail::transfer_t from) noexcept {
    switching_from_->context_ = from.fctx;
    if constexpr (is_sanitized) finish_switch();
  }
  void announce_switch(fiber& next, bool is_last) noexcept;
  void finish_switch() noexcept;
  void forget_last_run() noexcept;

  boost::context::detail::fcontext_t context_ = nullptr;
  fiber* switching_from_ = nullptr;
  exception_state exceptions_;

  stack stack_;
  std::function<void()> body_;
  struct sanitizer_view {
    void* handle = nullptr;
    const void* bottom = nullptr;
    std::size_t size = 0;
  } sanitizer_;
};

}  // namespace lockstep::detail
