#pragma once

#include <stdexcept>

namespace lockstep {

/// The base of every error that Lockstep raises. A user's own exception is never wrapped in one.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A run ended early because its stop token was triggered.
class cancelled : public error {
 public:
  using error::error;
};

}  // namespace lockstep
