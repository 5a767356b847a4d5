// A whole training loop, with the program's allocations counted.

#include <cstdlib>
#include <new>

#include <lockstep/learn/losses.hpp>
#include <lockstep/learn/mlp.hpp>
#include <lockstep/learn/normaliser.hpp>
#include <lockstep/learn/optimiser.hpp>

#include "support.hpp"

namespace {
thread_local std::size_t allocations = 0;
}

// The sanitizers bring their own. Inlined, these would look to GCC like mismatched pairs.
#ifndef LOCKSTEP_TEST_SANITIZED
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++allocations;
  void* memory = nullptr;
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
  if (posix_memalign(&memory, boundary, bytes) != 0) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  return operator new(bytes, std::align_val_t{alignof(std::max_align_t)});
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept {
  std::free(memory);
}
#endif

namespace lockstep::test {
namespace {

TEST_CASE("training learns exclusive or, and its steps never allocate") {
  const learn::mlp_shape shape{2, {16, 16}, 2, learn::activation::tanh};
  const floats samples{0, 0, 0, 1, 1, 0, 1, 1};
  const std::vector<std::uint32_t> labels{0, 1, 1, 0};
  floats parameters(shape.parameters());
  learn::initialise(shape, parameters, 1, 0.01F);
  floats gradient(parameters.size());
  floats total(parameters.size());
  floats inputs(samples.size());
  floats slopes(samples.size());
  floats spare(samples.size());
  const std::vector<std::span<const float>> shards(9, gradient);
  const range all(0, parameters.size());

  [[maybe_unused]] const std::size_t before_construction = allocations;
  learn::mlp_pass pass(shape, labels.size());
  learn::adam adam(parameters.size());
  learn::sgd sgd(parameters.size(), {.momentum = 0.5F});
  learn::normaliser statistics(2);
  learn::normaliser batch(2);
  const std::size_t before_training = allocations;

  double loss = 0;
  for (unsigned number = 1; number <= 100; ++number) {
    batch.clear();
    batch.add(samples);
    statistics.merge(batch);
    statistics.apply(samples, inputs);
    pass.use(parameters);
    const auto logits = pass.forward(inputs);
    learn::softmax(logits, 2, slopes, spare);
    learn::squared_error(logits, samples, 1, spare);
    loss = learn::cross_entropy(logits, 2, labels, 0.25F, slopes);
    pass.backward(slopes, gradient, [](range) {});
    const float scale = learn::clipping_scale(learn::add_shards(shards, total, all), 1);
    adam.step(parameters, total, {number, 0.01F, scale}, all);
    sgd.step(parameters, total, {number, 0.01F, scale}, all);
  }
  const std::size_t after_training = allocations;
  CHECK(loss < 0.01);
  CHECK(after_training == before_training);
#ifndef LOCKSTEP_TEST_SANITIZED
  CHECK(before_training > before_construction);
#endif
}

}  // namespace
}  // namespace lockstep::test
