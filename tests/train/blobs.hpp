#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

#include <lockstep/runtime.hpp>
#include <lockstep/train/dataset.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::test {

/// Three classes, each of which raises every third of twelve noisy features.
inline train::dataset blobs(std::size_t rows, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  train::dataset data{.features = 12, .outputs = 3};
  for (std::size_t row = 0; row < rows; ++row) {
    data.labels.push_back(static_cast<std::uint32_t>(random() % 3));
    for (std::size_t i = 0; i < data.features; ++i) {
      const float noise = static_cast<float>(random() % 1000) / 500;
      data.inputs.push_back(noise + (i % 3 == data.labels.back() ? 1.5F : 0));
    }
  }
  return data;
}

inline train::model fresh_model(runtime& rt, const train::dataset& data) {
  return train::model::untrained(rt, {&data, 1}, {19, 9}, 7);
}

}  // namespace lockstep::test
