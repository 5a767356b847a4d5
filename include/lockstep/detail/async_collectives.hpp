#pragma once

#include <memory>
#include <utility>

#include <lockstep/buffer_collectives.hpp>
#include <lockstep/detail/membership.hpp>
#include <lockstep/pending.hpp>

namespace lockstep::detail {

/// What `group::async` returns.
class async_collectives : public buffer_collectives<async_collectives, pending> {
 public:
  explicit async_collectives(membership& place) noexcept : place_(place) {}

 private:
  friend buffer_collectives;

  pending submit(const request& asked) { return place_.start(asked); }

  template <class Operation>
  pending submit(request& asked, Operation& operation) {
    if constexpr (opcode_of<Operation> != opcode::own) {
      static Operation stateless;
      asked.operation = &stateless;
      return submit(asked);
    } else {
      auto kept = std::make_shared<Operation>(std::move(operation));
      asked.operation = static_cast<void*>(kept.get());
      pending started = submit(asked);
      started.operation_ = std::move(kept);
      return started;
    }
  }

  membership& place_;
};

}  // namespace lockstep::detail
