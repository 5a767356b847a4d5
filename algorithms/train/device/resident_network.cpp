#include "resident_network.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

namespace lockstep::train::detail {
namespace {

constexpr const char* training_source =
#include "training.cl.inc"
    ;

/// Room for the column of ones, up to whole lines of 64 bytes.
constexpr std::size_t stride_for(std::size_t inputs) { return (inputs / 16 + 1) * 16; }

/// The first `columns` of a layer's values or slopes.
device_matrix padded_rows(const device_buffer<float>& items, const learn::detail::layer& of,
                          std::size_t rows, std::size_t columns) {
  return {items, rows, columns, stride_for(of.inputs)};
}

/// A layer's part of the parameters or the gradient: its weights, and then a row of biases.
device_matrix weight_rows(const device_buffer<float>& all, const learn::detail::layer& of,
                          std::size_t rows) {
  return {all.slice(of.start, of.stop() - of.start), rows, of.outputs};
}

void write_ones(std::span<float> values, std::size_t inputs) {
  std::ranges::fill(values, 0.0F);
  for (std::size_t at = inputs; at < values.size(); at += stride_for(inputs)) values[at] = 1;
}

}  // namespace

void resident_network::require_fit(const device_info& where, const model& net,
                                   std::size_t most_rows) {
  const auto refuse = [&](device_error::reason why, const std::string& reason) {
    throw device_error(why, where.id + " (" + where.name + ") " + reason);
  };
  if (where.language.empty()) {
    refuse(device_error::reason::unsupported,
           "has no compiler for kernels; train on another device, or the CPU");
  }
  if (net.shape.activation != learn::activation::relu) {
    refuse(device_error::reason::unsupported, "trains only networks with ReLU; use the CPU");
  }

  const auto per_row = [&](std::size_t items) {
    return static_cast<double>(items) * static_cast<double>(most_rows);
  };
  std::vector<double> buffers(4, static_cast<double>(net.parameters.size()));
  buffers.push_back(per_row(stride_for(net.shape.inputs)));
  for (const std::size_t width : net.shape.hidden) {
    buffers.insert(buffers.end(), 2, per_row(stride_for(width)));
  }
  const std::size_t answers = net.task == task::regression ? net.shape.outputs : 1;
  buffers.insert(buffers.end(), {per_row(net.shape.outputs), per_row(answers), per_row(1)});

  const auto require = [&](double floats, std::uint64_t limit, const std::string& manner) {
    const double bytes = floats * sizeof(float);
    if (bytes <= static_cast<double>(limit)) return;
    refuse(device_error::reason::out_of_memory,
           "can hold " + std::to_string(limit >> 20) + " MiB" + manner + ", but training needs " +
               std::to_string(std::llround(std::ceil(bytes / 0x1p20))) +
               " MiB; use a smaller batch, narrower layers, or the CPU");
  };
  require(std::reduce(buffers.begin(), buffers.end()), where.memory_bytes, "");
  require(std::ranges::max(buffers), where.largest_allocation, " in one buffer");
}

resident_network::resident_network(const device& where, const model& net, std::size_t most_rows)
    : code_(where.compile_portable(training_source)),
      loss_(code_.kernel(net.task == task::regression ? "squared_error" : "cross_entropy")),
      parameters_(where, net.parameters.size()),
      first_moments_(where, net.parameters.size()),
      second_moments_(where, net.parameters.size()),
      gradient_(where, net.parameters.size()),
      outputs_(where, most_rows * net.shape.outputs),
      inputs_(where, most_rows * stride_for(net.shape.inputs)),
      labels_(where, net.task == task::regression ? 0 : most_rows),
      targets_(where, net.task == task::regression ? outputs_.size() : 0),
      losses_(where, most_rows) {
  for (const learn::detail::layer& each : learn::detail::layers_of(net.shape)) {
    const std::size_t items = most_rows * stride_for(each.inputs);
    layers_.push_back({each, {where, items}, {where, layers_.empty() ? 0 : items}});
  }
  write_ones(inputs_, net.shape.inputs);
}

void resident_network::reset(stream& work, std::span<const float> parameters) const {
  work.copy(parameters, parameters_);
  work.copy(std::vector<float>(parameters.size()), first_moments_);
  work.copy(first_moments_, second_moments_);
  for (const layer& each : std::span(layers_).subspan(1)) {
    std::vector<float> blank(each.values.size());
    write_ones(blank, each.inputs);
    work.copy(std::move(blank), each.values);
    work.copy(each.values, each.slopes);
  }
  work.wait();
}

double resident_network::differentiate(stream& work, const minibatch& rows) const {
  const std::size_t count = rows.inputs.size() / layers_.front().inputs;
  if (count == 0) {
    work.copy(std::vector<float>(gradient_.size()), gradient_);
    work.wait();
    return 0;
  }
  upload(work, rows, count);
  forward(work, count);
  const auto take_loss = [&](const auto& answers) {
    work.launch(loss_, covering(count), outputs_, answers.there, losses_.there,
                std::uint64_t{count}, std::uint64_t{layers_.back().outputs}, rows.weight);
  };
  rows.labels.empty() ? take_loss(targets_) : take_loss(labels_);
  backward(work, count);
  const pinned_buffer<float> losses = losses_.here.slice(0, count);
  work.copy(losses_.there.slice(0, count), losses);
  work.wait();
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

void resident_network::upload(stream& work, const minibatch& rows, std::size_t count) const {
  const layer& first = layers_.front();
  const std::size_t stride = stride_for(first.inputs);
  for (std::size_t row = 0; row < count; ++row) {
    std::ranges::copy(rows.inputs.subspan(row * first.inputs, first.inputs),
                      &inputs_[row * stride]);
  }
  work.copy(inputs_.slice(0, count * stride), first.values.slice(0, count * stride));

  const auto send = [&](const auto& answers, const auto& room) {
    std::ranges::copy(answers, room.here.begin());
    work.copy(room.here.slice(0, answers.size()), room.there.slice(0, answers.size()));
  };
  send(rows.labels, labels_);
  send(rows.targets, targets_);
}

void resident_network::forward(stream& work, std::size_t count) const {
  for (auto each = layers_.begin();; ++each) {
    const device_matrix inputs = padded_rows(each->values, *each, count, each->inputs + 1);
    const device_matrix weights = weight_rows(parameters_, *each, each->inputs + 1);
    const auto above = each + 1;
    if (above == layers_.end()) {
      return work.multiply(inputs, weights, {outputs_, count, each->outputs});
    }
    work.multiply(inputs, weights, padded_rows(above->values, *above, count, above->inputs));
    // ReLU leaves the ones and the padding as they are.
    const std::uint64_t items = count * stride_for(above->inputs);
    work.launch(gate_, covering(items), above->values, above->values, items);
  }
}

void resident_network::backward(stream& work, std::size_t count) const {
  device_matrix slopes{outputs_, count, layers_.back().outputs};
  for (auto each = layers_.rbegin();; ++each) {
    work.multiply(padded_rows(each->values, *each, count, each->inputs + 1).transposed(), slopes,
                  weight_rows(gradient_, *each, each->inputs + 1));
    if (each + 1 == layers_.rend()) return;
    const device_matrix below = padded_rows(each->slopes, *each, count, each->inputs);
    work.multiply(slopes, weight_rows(parameters_, *each, each->inputs).transposed(), below);
    const std::uint64_t items = count * below.stride;
    work.launch(gate_, covering(items), each->slopes, each->values, items);
    slopes = below;
  }
}

void resident_network::descend(stream& work, const learn::descent& how) const {
  constexpr learn::adam_options usual;
  const auto number = static_cast<double>(how.number);
  const double first_bias = 1 - std::pow(usual.beta1, number);
  const double root_of_second_bias = std::sqrt(1 - std::pow(usual.beta2, number));
  work.launch(adam_, covering(parameters_.size()), parameters_, first_moments_, second_moments_,
              gradient_, std::uint64_t{parameters_.size()}, how.gradient_scale, usual.beta1,
              usual.beta2, static_cast<float>(usual.epsilon * root_of_second_bias),
              static_cast<float>(how.learning_rate * root_of_second_bias / first_bias));
}

grid resident_network::covering(std::size_t items) const {
  return grid::covering(items, std::min(256U, gate_.where().info().largest_group));
}

}  // namespace lockstep::train::detail
