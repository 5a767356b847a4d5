#include "minibatch.hpp"

#include <lockstep/learn/losses.hpp>

namespace lockstep::train::detail {

row_gatherer::row_gatherer(const model& net, std::size_t most_rows)
    : net_(net),
      inputs_(most_rows * net.shape.inputs),
      labels_(net.task == task::classification ? most_rows : 0),
      targets_(net.task == task::regression ? most_rows * net.shape.outputs : 0) {}

minibatch row_gatherer::gather(const dataset& data, const shuffled& order, range places,
                               std::size_t batch_rows) {
  const std::size_t width = net_.shape.inputs;
  const std::size_t outputs = net_.shape.outputs;
  const auto row_of = [](auto& matrix, std::size_t row, std::size_t length) {
    return std::span(matrix).subspan(row * length, length);
  };
  const bool classifies = net_.task == task::classification;
  std::size_t count = 0;
  for (std::size_t next = places.empty() ? 0 : order[places.start()]; count < places.size();
       ++count) {
    const std::size_t row = next;
    if (count + 1 < places.size()) {
      next = order[places.start() + count + 1];
      constexpr std::size_t per_line = 16;
      for (std::size_t i = 0; i < width; i += per_line)
        __builtin_prefetch(&data.inputs[next * width + i]);
    }
    net_.scale_inputs(row_of(data.inputs, row, width), row_of(inputs_, count, width));
    if (classifies) {
      labels_[count] = data.labels[row];
    } else {
      net_.scale_targets(row_of(data.targets, row, outputs), row_of(targets_, count, outputs));
    }
  }
  return {.inputs = std::span(inputs_).first(count * width),
          .labels = std::span(labels_).first(classifies ? count : 0),
          .targets = std::span(targets_).first(classifies ? 0 : count * outputs),
          .weight = 1 / static_cast<float>(batch_rows)};
}

differentiator::differentiator(const learn::mlp_shape& shape, std::size_t most_rows)
    : outputs_(shape.outputs),
      pass_(shape, most_rows),
      slopes_(most_rows * shape.outputs),
      gradient_(shape.parameters()) {}

double differentiator::run(std::span<const float> parameters, const minibatch& rows,
                           function_ref<void(range)> finished) {
  pass_.use(parameters);
  const std::span<const float> outputs = pass_.forward(rows.inputs);
  const std::span<float> slopes = std::span(slopes_).first(outputs.size());
  const double loss =
      rows.labels.empty()
          ? learn::squared_error(outputs, rows.targets, rows.weight, slopes)
          : learn::cross_entropy(outputs, outputs_, rows.labels, rows.weight, slopes);
  pass_.backward(slopes, gradient_, finished);
  return loss;
}

}  // namespace lockstep::train::detail
