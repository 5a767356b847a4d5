#include "stream.hpp"

#include <chrono>
#include <thread>
#include <utility>

#include "communicator.hpp"
#include "device.hpp"

namespace lockstep::cuda {
namespace {

using namespace std::chrono_literals;

// Polling takes a core from the workers, and waking costs an interrupt. After this long, the
// interrupt is a small part of the wait.
constexpr auto polling_time = 2ms;

// Between two looks at a collective that is taking long.
constexpr auto nap = 100us;

bool is_idle(const lockstep_stream& stream) {
  const CUresult result = driver().cuStreamQuery(stream.queue.get());
  if (result == CUDA_ERROR_NOT_READY) return false;
  check(result, "running the stream's work");
  return true;
}

// cuStreamSynchronize would spin throughout, unless the flags of the shared context were changed.
void sleep_until_idle(const lockstep_stream& stream) {
  check(driver().cuEventRecord(stream.alarm.get(), stream.queue.get()), "recording an event");
  check(driver().cuEventSynchronize(stream.alarm.get()), "running the stream's work");
}

void wait_until_idle(const lockstep_stream& stream, const communicator_set& watched) {
  const context_scope scope(stream.device.context);
  const auto deadline = std::chrono::steady_clock::now() + polling_time;
  while (!is_idle(stream)) {
    if (std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    } else if (watched.empty()) {
      return sleep_until_idle(stream);
    } else {
      for (const auto& each : watched) each->abort_if_broken();
      std::this_thread::sleep_for(nap);
    }
  }
}

}  // namespace

void create_stream(lockstep_device* device, lockstep_stream** stream) {
  // Non-blocking: it neither waits for a program's work on the default stream nor holds that up.
  const auto create = [](CUstream* queue) {
    check(driver().cuStreamCreate(queue, CU_STREAM_NON_BLOCKING), "creating a stream");
  };
  *stream = new lockstep_stream{
      *device, {device->context, create}, make_event(device->context, CU_EVENT_BLOCKING_SYNC)};
}

// Linux's driver submits work as it is queued. The one under WSL gathers it until it is asked.
void flush(lockstep_stream* stream) {
  const context_scope scope(stream->device.context);
  is_idle(*stream);
}

void synchronize(lockstep_stream* stream) {
  const communicator_set watched = std::exchange(stream->depends_on, {});
  wait_until_idle(*stream, watched);
  for (const auto& each : watched) each->throw_if_broken();
}

void record(lockstep_stream* stream, lockstep_event** event) {
  owned_event mark = make_event(stream->device.context);
  const context_scope scope(stream->device.context);
  check(driver().cuEventRecord(mark.get(), stream->queue.get()), "recording an event");
  *event = new lockstep_event{std::move(mark), stream->depends_on};
}

void wait_for_event(lockstep_stream* stream, lockstep_event* event) {
  stream->depends_on.insert(event->depends_on.begin(), event->depends_on.end());
  const context_scope scope(stream->device.context);
  check(driver().cuStreamWaitEvent(stream->queue.get(), event->mark.get(), CU_EVENT_WAIT_DEFAULT),
        "waiting for an event");
}

}  // namespace lockstep::cuda
