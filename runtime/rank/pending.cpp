#include <lockstep/pending.hpp>

#include "rank/async_queue.hpp"

namespace lockstep {

pending& pending::operator=(pending&& other) noexcept {
  if (this == &other) return *this;
  settle();
  queue_ = std::move(other.queue_);
  id_ = other.id_;
  ticket_ = other.ticket_;
  operation_ = std::move(other.operation_);
  return *this;
}

void pending::wait() {
  if (queue_) queue_->wait(id_, ticket_);
}

bool pending::test() { return !queue_ || queue_->test(id_, ticket_); }

void pending::settle() noexcept {
  if (queue_) queue_->settle(id_, ticket_);
}

}  // namespace lockstep
