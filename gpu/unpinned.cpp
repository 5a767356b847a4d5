// Without the rest of the runtime, no thread is ever pinned.

#include "topology/unpinned.hpp"

void lockstep::detail::unpinned(function_ref<void()> body) { body(); }
