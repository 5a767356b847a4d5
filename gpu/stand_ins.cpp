#include <memory>

#include <lockstep/stream.hpp>

#include "device/checks.hpp"
#include "peers.hpp"

namespace lockstep::gpu {
namespace {

constexpr const char* plain_product = R"(
__kernel void multiply(uint rows, __global const uint* offsets, __global const uint* columns,
                       __global const float* values, __global const float* x, __global float* y) {
  const size_t row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0;
  for (uint i = offsets[row]; i < offsets[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
})";

/// `queue` is given two streams.
template <class Queue>
work on_streams(const device& gpu, const Queue& queue) {
  return
      [=, one = std::make_shared<stream>(gpu), other = std::make_shared<stream>(gpu)](int times) {
        for (int done = 0; done < times; ++done) queue(*one, *other);
        one->wait();
        other->wait();
      };
}

}  // namespace

copy_peers stand_in_copies(const device& gpu, std::size_t bytes) {
  const std::vector<char> ones(bytes, 1);
  const auto source = detail::checks::uploaded(gpu, ones);
  const device_buffer<char> target(gpu, bytes);
  const pinned_buffer<char> sent(gpu, bytes);
  const pinned_buffer<char> received(gpu, bytes);
  std::ranges::copy(ones, sent.begin());
  return {"stand-in", on_streams(gpu, [=](stream& one, stream&) { one.copy(source, target); }),
          on_streams(gpu, [=](stream& one, stream&) { one.copy(sent, target); }),
          on_streams(gpu, [=](stream& one, stream&) { one.copy(source, received); }),
          on_streams(gpu, [=](stream& one, stream& other) {
            one.copy(sent, target);
            other.copy(source, received);
          })};
}

std::vector<spmv_peer> stand_in_products(const device& gpu, const sparse_product& product) {
  using detail::checks::uploaded;
  const auto rows = static_cast<std::uint32_t>(product.x.size());
  const kernel multiply = gpu.compile_portable(plain_product).kernel("multiply");
  const auto offsets = uploaded(gpu, product.offsets);
  const auto columns = uploaded(gpu, product.columns);
  const auto values = uploaded(gpu, product.values);
  const auto x = uploaded(gpu, product.x);
  const device_buffer<float> y(gpu, rows);

  const auto queue = [=](stream& one, stream&) {
    one.launch(multiply, grid::covering(rows), rows, offsets, columns, values, x, y);
  };
  const auto result = [=] {
    stream reader(gpu);
    return detail::checks::downloaded(reader, y);
  };
  return {{"stand-in, a thread for each row", on_streams(gpu, queue), result}};
}

}  // namespace lockstep::gpu
