// What a binding to another language needs of a process group, because it learns the type and the
// operation of a collective only at run time.
#pragma once

#include <string>

#include <lockstep/detail/request.hpp>
#include <lockstep/process_group.hpp>

namespace lockstep::detail {

/// Any collective over buffers. `asked.call` need only last as long as this does.
void submit_untyped(process_group& processes, const request& asked);

/// From `while_waiting`: the call, and whom it is waiting for, in the words of a stall.
std::string describe_wait(const process_group& processes);

}  // namespace lockstep::detail
