// Without the rest of the runtime, no thread is ever pinned.

#include "topology/unpinned.hpp"

#include <lockstep/detail/wait.hpp>

void lockstep::detail::unpinned(function_ref<void()> body) { body(); }

constinit thread_local lockstep::detail::thread_state lockstep::detail::this_thread;
