#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace lockstep::graph {

/// Lends working memory to the chunks of a parallel loop. No more objects are made than chunks run
/// at once, so their pages are faulted in once and stay in cache.
template <class T>
class scratch_pool {
 public:
  /// Calls `work(T&)` with an object that no other thread holds, as its last user left it.
  template <class Work>
  void with(Work&& work) {
    std::unique_ptr<T> scratch = take();
    std::forward<Work>(work)(*scratch);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(scratch));
  }

  /// Every object that has been made. None may be on loan.
  const std::vector<std::unique_ptr<T>>& all() const noexcept { return idle_; }

 private:
  std::unique_ptr<T> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<T>();
    std::unique_ptr<T> scratch = std::move(idle_.back());
    idle_.pop_back();
    return scratch;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace lockstep::graph
