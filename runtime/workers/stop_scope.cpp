#include <utility>

#include <lockstep/stop_scope.hpp>

namespace lockstep {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local const stop_scope* innermost_scope =
    nullptr;

}  // namespace

stop_scope::stop_scope(std::stop_token stop) noexcept
    : stop_(std::move(stop)), outer_(std::exchange(innermost_scope, this)) {}

stop_scope::~stop_scope() { innermost_scope = outer_; }

std::stop_token stop_scope::token() noexcept {
  return innermost_scope != nullptr ? innermost_scope->stop_ : std::stop_token();
}

}  // namespace lockstep
