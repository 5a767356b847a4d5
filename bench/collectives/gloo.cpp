#include <stdexcept>

#include "peers.hpp"

#ifdef LOCKSTEP_HAS_GLOO

#include <algorithm>
#include <array>
#include <future>
#include <memory>

#include <gloo/allreduce.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/hash_store.h>
#include <gloo/transport/tcp/device.h>

#include "harness/cores.hpp"

namespace lockstep::bench {
namespace {

// A call takes tens of microseconds at best, and a round should stay short.
constexpr unsigned most_iterations = 40;

// Gloo's default, the ring, is the faster of its two algorithms only above this.
constexpr std::size_t most_bcube_bytes = 16 << 20;

using algorithm = gloo::AllreduceOptions::Algorithm;
using context = std::shared_ptr<gloo::Context>;

context connect(std::size_t rank, gloo::rendezvous::Store& store) {
  const core_pin pin(rank);  // which the device's own thread inherits
  auto device = gloo::transport::tcp::CreateDevice("127.0.0.1");
  auto made = std::make_shared<gloo::rendezvous::Context>(static_cast<int>(rank), 2);
  made->connectFullMesh(store, device);
  return made;
}

void add(void* out, const void* left, const void* right, std::size_t count) {
  const auto* first = static_cast<const float*>(left);
  std::transform(first, first + count, static_cast<const float*>(right), static_cast<float*>(out),
                 std::plus());
}

}  // namespace

std::function<outcome(payload_pair<float>&)> connect_gloo() {
  gloo::rendezvous::HashStore store;
  auto second = std::async(std::launch::async, [&] { return connect(1, store); });
  const std::array ranks{connect(0, store), second.get()};

  return [ranks](payload_pair<float>& data) {
    course track(std::min(most_iterations, course::iterations_for(data.bytes())));
    on_pinned_threads(2, [&](std::size_t rank) {
      gloo::AllreduceOptions options(ranks[rank]);
      options.setInput(data[rank].in().data(), data.work.count);
      options.setOutput(data[rank].out().data(), data.work.count);
      options.setReduceFunction(add);
      options.setAlgorithm(data.bytes() <= most_bcube_bytes ? algorithm::BCUBE : algorithm::RING);
      track.run(rank, data[rank], [&] { gloo::allreduce(options); });
    });
    return track.result();
  };
}

}  // namespace lockstep::bench

#else

namespace lockstep::bench {

std::function<outcome(payload_pair<float>&)> connect_gloo() {
  throw std::runtime_error("the build did not find it (libgloo-dev)");
}

}  // namespace lockstep::bench

#endif
