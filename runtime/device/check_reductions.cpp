// The conformance suite's reductions, against plain scalar code.

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <random>
#include <span>

#include "device/checks.hpp"
#include "device/clique.hpp"

namespace lockstep::detail::checks {
namespace {

// Mostly of like sizes, so that the order of rounding shows. The rest are any bits, or edge cases.
template <class T>
std::vector<T> awkward_numbers(std::size_t count, std::mt19937& random) {
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint16_t>;
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr float edges[] = {0.0F, -0.0F, infinity, -infinity, 65504.0F, 3e38F, NAN, 1.0F};
  std::vector<T> numbers(count);
  for (std::size_t item = 0; item < count; ++item) {
    const auto roll = static_cast<std::uint32_t>(random());
    if (item % 16 == 5) {
      numbers[item] = T(edges[roll % 8]);
    } else if (item % 16 == 6) {
      numbers[item] = T(edges[roll % 2]);
    } else if (item % 8 == 7) {  // every other one is subnormal
      numbers[item] = std::bit_cast<T>(static_cast<bits>(item % 16 == 7 ? roll : roll % 128));
    } else {
      numbers[item] = T(static_cast<float>(roll) * 0x1p-30F - 2);
    }
  }
  return numbers;
}

template <class Operation>
float fold_in_order(std::span<const float> values) {
  if (values.size() == 1) return values[0];
  const std::size_t seam = std::bit_floor(values.size() - 1);
  const float left = fold_in_order<Operation>(values.first(seam));
  const float right = fold_in_order<Operation>(values.subspan(seam));
  if constexpr (opcode_of<Operation> == opcode::mean) {
    return left + right;
  } else {
    return Operation()(left, right);
  }
}

struct reduction_shape {
  std::size_t inputs;
  std::size_t items;
  std::size_t start;  // of the output, in a buffer whose other items must stay as they are
  bool is_staggered;  // or else the inputs start where the output does
  bool is_in_place;
};

template <class T, class Operation>
void try_reduction(stream& work, const reduction_shape& shape, Operation operation) {
  std::mt19937 random(static_cast<std::uint32_t>(shape.items));
  const std::size_t length = shape.items + shape.start + shape.inputs + 8;
  const auto start_of = [&](std::size_t input) { return shape.is_staggered ? input : shape.start; };
  std::vector<std::vector<T>> terms;
  std::vector<device_buffer<T>> inputs;
  std::vector<T> due = awkward_numbers<T>(length, random);
  const device_buffer<T> whole = uploaded(work.where(), due);
  for (std::size_t input = 0; input < shape.inputs; ++input) {
    const bool is_output = shape.is_in_place && input + 1 == shape.inputs;
    terms.push_back(is_output ? due : awkward_numbers<T>(length, random));
    inputs.push_back((is_output ? whole : uploaded(work.where(), terms.back()))
                         .slice(start_of(input), shape.items));
  }
  work.reduce(inputs, whole.slice(shape.start, shape.items), operation);

  std::vector<float> column(shape.inputs);
  const float divisor = opcode_of<Operation> == opcode::mean ? static_cast<float>(shape.inputs) : 1;
  for (std::size_t item = 0; item < shape.items; ++item) {
    for (std::size_t input = 0; input < shape.inputs; ++input) {
      column[input] = terms[input][start_of(input) + item];
    }
    due[shape.start + item] = T(fold_in_order<Operation>(column) / divisor);
  }
  const auto bits_of = [](const std::vector<T>& numbers) {
    std::vector<std::uint32_t> bits(numbers.size());
    std::ranges::transform(numbers, bits.begin(), [](float value) {
      return std::isnan(value) ? ~0U : std::bit_cast<std::uint32_t>(value);
    });
    return bits;
  };
  expect_items(bits_of(downloaded(work, whole)), bits_of(due),
               "the " + std::string(name_of(opcode_of<Operation>)) + " of " +
                   std::to_string(shape.inputs) + " inputs, in a float's bits");
}

}  // namespace

template <class T>
void reductions(const subjects& devices) {
  constexpr reduction_shape shapes[] = {{1, 1, 0, false, false},     {2, 20'000, 0, false, true},
                                        {3, 2'051, 3, false, false}, {4, 5, 1, false, true},
                                        {5, 1'029, 2, true, false},  {8, 4'099, 8, false, true},
                                        {11, 1'031, 0, false, true}};
  stream work(devices.main);
  for (const reduction_shape& shape : shapes) {
    try_reduction<T>(work, shape, sum);
    try_reduction<T>(work, shape, product);
    try_reduction<T>(work, shape, min);
    try_reduction<T>(work, shape, max);
    try_reduction<T>(work, shape, mean);
  }
}

template void reductions<float>(const subjects&);
template void reductions<float16>(const subjects&);
template void reductions<bfloat16>(const subjects&);

// With one device or two, and small whole numbers, every order gives the same.
void vendor_collectives(const subjects& devices) {
  std::vector<device> members{devices.main};
  if (devices.partner != devices.main &&
      devices.partner.info().plugin == devices.main.info().plugin) {
    members.push_back(devices.partner);
  }
  std::optional<clique> joined;
  try {
    joined.emplace(members);
  } catch (const device_error& refusal) {
    using enum device_error::reason;
    if (refusal.cause() != unsupported && refusal.cause() != unavailable) throw;
    throw does_not_apply(refusal.what());
  }

  constexpr std::size_t block = 1000;
  const std::size_t count = members.size();
  const std::size_t root = count - 1;
  // Item `i` of member `m` holds 10,000 m + i.
  const auto try_call = [&](pattern shape, std::size_t in_items, std::size_t out_items,
                            function_ref<std::size_t(std::size_t, std::size_t)> due_at) {
    std::vector<device_buffer<float>> results;
    std::vector<region> inputs;
    std::vector<region> outputs;
    for (std::size_t member = 0; member < count; ++member) {
      std::vector<float> own(in_items);
      std::iota(own.begin(), own.end(), static_cast<float>(10'000 * member));
      inputs.push_back(bytes_of(uploaded(members[member], own)));
      results.emplace_back(members[member],
                           shape != pattern::gather || member == root ? out_items : 0);
      outputs.push_back(bytes_of(results.back()));
    }
    joined->run(shape, {format::float32, opcode::sum}, root, inputs, outputs);
    for (std::size_t member = 0; member < count; ++member) {
      std::vector<float> due(results[member].size());
      for (std::size_t i = 0; i < due.size(); ++i) due[i] = static_cast<float>(due_at(member, i));
      stream work(members[member]);
      expect_items(downloaded(work, results[member]), due, "it " + std::string(verb_of(shape)));
    }
  };
  const auto sum_at = [&](std::size_t i) { return count * i + 10'000 * root; };
  const auto gathered = [&](std::size_t, std::size_t i) {
    return 10'000 * (i / block) + i % block;
  };
  try_call(pattern::all_reduce, block, block,
           [&](std::size_t, std::size_t i) { return sum_at(i); });
  try_call(pattern::reduce_scatter, count * block, block,
           [&](std::size_t member, std::size_t i) { return sum_at(member * block + i); });
  try_call(pattern::broadcast, block, block,
           [&](std::size_t, std::size_t i) { return 10'000 * root + i; });
  try_call(pattern::gather, block, count * block, gathered);
  try_call(pattern::all_gather, block, count * block, gathered);
}

}  // namespace lockstep::detail::checks
