#include "superstep/side_threads.hpp"

#include <system_error>
#include <utility>

#include <pthread.h>

#include <lockstep/error.hpp>

namespace lockstep::detail {
namespace {

// Enough for an upload, a download and two kernels at once, which is what a GPU can overlap.
constexpr std::size_t most_threads_per_device = 4;

}  // namespace

side_threads::~side_threads() {
  {
    const std::lock_guard lock(mutex_);
    is_dismissed_ = true;
  }
  for (auto& [device, each] : squads_) {
    each.has_news.notify_all();
    for (std::thread& thread : each.threads) thread.join();
  }
}

void side_threads::post(const std::string& device, std::function<void()> job) {
  std::unique_lock lock(mutex_);
  squad& own = squads_[device];
  if (own.jobs.size() >= own.idle && own.threads.size() < most_threads_per_device) {
    try {
      own.threads.emplace_back([this, &own] { workers_.beside_workers([&] { serve(own); }); });
      ++own.idle;
    } catch (const std::system_error& refusal) {
      if (own.threads.empty()) {
        throw error("cannot start a thread for " + device + ": " + refusal.code().message());
      }
    }
  }
  own.jobs.push_back(std::move(job));
  lock.unlock();
  own.has_news.notify_one();
}

void side_threads::serve(squad& own) {
  pthread_setname_np(pthread_self(), "lockstep-device");
  this_thread.in_task = true;
  std::unique_lock lock(mutex_);
  while (true) {
    own.has_news.wait(lock, [&] { return !own.jobs.empty() || is_dismissed_; });
    if (is_dismissed_) return;
    const std::function<void()> job = std::move(own.jobs.front());
    own.jobs.pop_front();
    --own.idle;
    lock.unlock();
    job();
    lock.lock();
    ++own.idle;
  }
}

}  // namespace lockstep::detail
