// A perceptron written the obvious way, in double precision, one sample at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include <lockstep/learn/mlp.hpp>

namespace lockstep::test {

struct plain_result {
  std::vector<double> outputs;
  std::vector<double> gradient;
};

inline plain_result run_plainly(const learn::mlp_shape& shape, std::span<const float> parameters,
                                std::span<const float> inputs,
                                std::span<const float> output_gradients) {
  const bool rectified = shape.activation == learn::activation::relu;
  std::vector<std::size_t> widths = shape.hidden;
  widths.push_back(shape.outputs);
  plain_result result{{}, std::vector<double>(parameters.size())};

  for (std::size_t row = 0; row < inputs.size() / shape.inputs; ++row) {
    const auto sample = inputs.subspan(row * shape.inputs, shape.inputs);
    std::vector<std::vector<double>> values(1, std::vector<double>(sample.begin(), sample.end()));
    std::size_t at = 0;
    for (const std::size_t width : widths) {
      std::vector<double> sums(width);
      for (const double x : values.back()) {
        for (double& sum : sums) sum += x * parameters[at++];
      }
      for (double& sum : sums) sum += parameters[at++];
      if (values.size() < widths.size()) {
        for (double& sum : sums) sum = rectified ? std::max(sum, 0.0) : std::tanh(sum);
      }
      values.push_back(sums);
    }
    result.outputs.insert(result.outputs.end(), values.back().begin(), values.back().end());

    const auto given = output_gradients.subspan(row * shape.outputs, shape.outputs);
    std::vector<double> delta(given.begin(), given.end());
    for (values.pop_back(); !values.empty(); values.pop_back()) {
      const std::vector<double>& x = values.back();
      at -= (x.size() + 1) * delta.size();
      std::size_t next = at;
      std::vector<double> below(x.size());
      for (std::size_t i = 0; i < x.size(); ++i) {
        for (const double d : delta) {
          below[i] += parameters[next] * d;
          result.gradient[next++] += x[i] * d;
        }
        below[i] *= rectified ? (x[i] > 0 ? 1 : 0) : 1 - x[i] * x[i];
      }
      for (const double d : delta) result.gradient[next++] += d;
      delta = below;
    }
  }
  return result;
}

}  // namespace lockstep::test
