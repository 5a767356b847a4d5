#pragma once

#include <lockstep/rl/environment.hpp>

#include "bindings.hpp"
#include "computation.hpp"

namespace lockstep::python {

/// An environment whose instances may be Python objects. Those belong to a `host`, which has the
/// methods of `Host` in lockstep/rl/_host.py and must outlive the call to `compute`.
struct hosted_environment {
  rl::environment world;
  nb::handle host = {};  ///< Unless `world` has a `make` of its own.

  rl::environment within(computation& job) const;
};

}  // namespace lockstep::python
