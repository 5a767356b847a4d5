#include "opencl/stream.hpp"

#include <utility>

#include "opencl/memory.hpp"

namespace lockstep::opencl {
namespace {

// Bounds the events that a stream holds on to if it is seldom synchronised, at one query a command.
constexpr std::size_t most_unread_events = 64;

}  // namespace

template <class Function, class... Arguments>
void stream::enqueue(const char* action, Function function, Arguments... arguments) {
  owner_.throw_if_lost();
  if (pending_.size() >= most_unread_events) retire_finished();

  // Room is made first, as a call that fails must leave nothing queued.
  command& added = pending_.emplace_back(command{nullptr, action});
  cl_event event = nullptr;
  if (const cl_int code = function(queue_.get(), arguments..., &event); code != CL_SUCCESS) {
    pending_.pop_back();
    owner_.diagnose(code, action);
  }
  added.event = owned<cl_event>(event);
}

void stream::retire_finished() noexcept {
  for (; !pending_.empty(); pending_.pop_front()) {
    const command& oldest = pending_.front();
    const auto state =
        query<cl_int>(cl().GetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS, oldest.event.get());
    if (state > CL_COMPLETE) return;
    if (state < CL_COMPLETE && first_failure_ == CL_SUCCESS) {
      first_failure_ = state;
      failed_action_ = oldest.action;
    }
  }
}

void stream::upload(const lockstep_address& to, const void* from, std::size_t bytes) {
  enqueue("copy to the device", cl().EnqueueWriteBuffer, to.memory->get(), cl_bool{CL_FALSE},
          to.offset, bytes, from, 0U, nullptr);
}

void stream::download(void* to, const lockstep_address& from, std::size_t bytes) {
  enqueue("copy from the device", cl().EnqueueReadBuffer, from.memory->get(), cl_bool{CL_FALSE},
          from.offset, bytes, to, 0U, nullptr);
}

void stream::copy(const lockstep_address& to, const lockstep_address& from, std::uint64_t bytes) {
  enqueue("copy within the device", cl().EnqueueCopyBuffer, from.memory->get(), to.memory->get(),
          from.offset, to.offset, bytes, 0U, nullptr);
}

void stream::run(cl_kernel code, const std::size_t* all, const std::size_t* group) {
  const auto launch = [&] {
    enqueue("run a kernel", cl().EnqueueNDRangeKernel, code, 3U, nullptr, all, group, 0U, nullptr);
    return pending_.back().event;
  };
  if (owner_.traits().is_pocl && owner_.traits().driver_major < 6) {
    pocl_launches::of(code).admit(queue_.get(), {all[0], all[1], all[2]}, launch);
  } else {
    launch();
  }
}

owned<cl_event> stream::record() {
  owner_.throw_if_lost();
  cl_event event = nullptr;
  const cl_int code = cl().EnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &event);
  if (code != CL_SUCCESS) owner_.diagnose(code, "record an event");
  owned<cl_event> marker(event);
  flush();  // Another queue may wait only for commands that have been flushed.
  return marker;
}

void stream::wait_for(cl_event event) {
  enqueue("wait for another stream", cl().EnqueueBarrierWithWaitList, 1U, &event);
}

void stream::flush() {
  owner_.throw_if_lost();
  const cl_int code = cl().Flush(queue_.get());
  if (code != CL_SUCCESS) owner_.diagnose(code, "start the queued work");
}

void stream::synchronize() {
  const cl_int code = cl().Finish(queue_.get());
  retire_finished();
  if (first_failure_ != CL_SUCCESS) {
    owner_.diagnose(std::exchange(first_failure_, CL_SUCCESS), failed_action_);
  }
  if (code != CL_SUCCESS) owner_.diagnose(code, "finish the queued work");
  owner_.throw_if_lost();
}

}  // namespace lockstep::opencl
