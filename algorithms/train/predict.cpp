// A batch is one superstep: every member runs on every slice of it, and then their mean is taken.

#include <algorithm>
#include <cmath>
#include <limits>

#include <lockstep/learn/losses.hpp>
#include <lockstep/superstep.hpp>
#include <lockstep/train/predict.hpp>

#include "finite.hpp"
#include "input/text/words.hpp"

namespace lockstep::train {
namespace {

/// A slice repays reading the weights, and a batch has enough to keep workers busy on one model.
constexpr std::size_t slice_rows = 128;
constexpr std::size_t batch_slices = 16;

/// One member's means of predicting one slice of each batch.
class slice_predictor {
 public:
  explicit slice_predictor(const model& member)
      : member_(&member), pass_(member.shape, slice_rows) {
    pass_.use(member.parameters);
  }

  void run(std::span<const float> raw_rows) {
    inputs_.resize(raw_rows.size());
    member_->scale_inputs(raw_rows, inputs_);
    const std::span<const float> outputs = pass_.forward(inputs_);
    const std::size_t width = member_->shape.outputs;
    values_.resize(outputs.size());
    if (member_->task == task::classification) {
      logarithms_.resize(outputs.size());
      return learn::softmax(outputs, width, values_, logarithms_);
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      values_[i] =
          outputs[i] / member_->target_scales[i % width] + member_->target_offsets[i % width];
    }
  }

  std::span<const float> values() const { return values_; }

 private:
  const model* member_;
  learn::mlp_pass pass_;
  std::vector<float> inputs_;
  std::vector<float> values_;
  std::vector<float> logarithms_;
};

void take_mean(std::span<const slice_predictor> members, std::span<float> mean) {
  for (std::size_t i = 0; i < mean.size(); ++i) {
    double sum = 0;
    for (const slice_predictor& member : members) sum += member.values()[i];
    mean[i] = static_cast<float>(sum / static_cast<double>(members.size()));
  }
}

score score_of(const predictions& made, const model& first, const dataset& data) {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  double loss = 0;
  if (first.task == task::classification) {
    double right = 0;
    for (std::size_t row = 0; row < data.rows(); ++row) {
      const float chance = made.row(row)[data.labels[row]];
      loss -= std::log(std::max(chance, std::numeric_limits<float>::min()));
      if (made.likeliest(row) == data.labels[row]) ++right;
    }
    const auto rows = static_cast<double>(data.rows());
    return {loss / rows, right / rows, none};
  }
  double squares = 0;
  for (std::size_t i = 0; i < data.targets.size(); ++i) {
    const double miss = double{made.values[i]} - data.targets[i];
    const double scaled_miss = miss * first.target_scales[i % made.outputs];
    squares += miss * miss;
    loss += scaled_miss * scaled_miss;
  }
  const auto count = static_cast<double>(data.targets.size());
  return {loss / count, none, std::sqrt(squares / count)};
}

/// How `other` is unlike `first`, or nothing.
std::optional<std::string> difference(const model& first, const model& other) {
  const bool classifies = first.task == task::classification;
  if (first.task != other.task) {
    return classifies ? "it predicts quantities, not classes"
                      : "it predicts classes, not quantities";
  }
  const auto in_count = [](std::size_t wanted, std::size_t count, const char* what) {
    return "it has " + std::to_string(count) + " " + what + ", not " + std::to_string(wanted);
  };
  if (first.shape.inputs != other.shape.inputs) {
    return in_count(first.shape.inputs, other.shape.inputs, "features");
  }
  if (first.shape.outputs != other.shape.outputs) {
    return in_count(first.shape.outputs, other.shape.outputs, classifies ? "classes" : "targets");
  }
  for (const auto& [what, names] : {std::pair("feature", &model::feature_names),
                                    classifies ? std::pair("class", &model::classes)
                                               : std::pair("target", &model::answer_names)}) {
    const auto [wanted, found] = std::ranges::mismatch(first.*names, other.*names);
    if (wanted == (first.*names).end() || found == (other.*names).end()) continue;
    return std::string("it has the ") + what + " " + input::cited(*found) + " in place of " +
           input::cited(*wanted);
  }
  return std::nullopt;
}

}  // namespace

std::size_t predictions::likeliest(std::size_t index) const {
  const std::span<const float> chances = row(index);
  return static_cast<std::size_t>(std::ranges::max_element(chances) - chances.begin());
}

void check_ensemble(std::span<const model> members, std::span<const std::string> names) {
  if (members.empty()) throw error("an ensemble needs at least one model");
  const auto name = [&](std::size_t i) {
    return names.size() == members.size() ? names[i] : "model " + std::to_string(i + 1);
  };
  // Every pair, since a member without names fits two that do not fit each other.
  for (std::size_t later = 0; later < members.size(); ++later) {
    check(members[later]);
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (const auto how = difference(members[earlier], members[later])) {
        throw error(name(later) + " cannot join " + name(earlier) + " in an ensemble: " + *how);
      }
    }
  }
}

predictions predict(runtime& rt, std::span<const model> members, const dataset& data) {
  check_ensemble(members);
  if (data.has_answers()) check(data);
  for (const model& member : members) check_match(member, data);
  if (data.inputs.size() % data.features != 0) throw error("the data's last row is not whole");

  const std::size_t rows = data.rows();
  const std::size_t outputs = members.front().shape.outputs;
  predictions made{.outputs = outputs, .values = std::vector<float>(rows * outputs), .score = {}};

  std::size_t batch_start = 0;
  const auto slices = [&] {
    return std::min(batch_slices, (rows - batch_start + slice_rows - 1) / slice_rows);
  };
  const auto part = [&](auto& all, std::size_t width, std::size_t slice) {
    const std::size_t start = batch_start + slice * slice_rows;
    return std::span(all).subspan(start * width, std::min(slice_rows, rows - start) * width);
  };
  std::vector<slice_predictor> predictors;  // [slice][member]
  predictors.reserve(slices() * members.size());
  for (std::size_t i = 0; i < slices() * members.size(); ++i) {
    predictors.emplace_back(members[i % members.size()]);
  }

  const auto run_member = [&](range one) {
    predictors[one.start()].run(part(data.inputs, data.features, one.start() / members.size()));
  };
  const auto combine = [&](range one) {
    take_mean(std::span(predictors).subspan(one.start() * members.size(), members.size()),
              part(made.values, outputs, one.start()));
  };
  superstep batch(rt);
  const node forward = batch.for_each("members", [&] { return slices() * members.size(); },
                                      run_member, {.grain = 1});
  batch.for_each("combine", slices, combine, {.grain = 1}).after(forward);
  for (; batch_start < rows; batch_start += batch_slices * slice_rows) batch.run();

  if (const auto at = first_not_finite(made.values)) {
    throw error("the prediction for row " + std::to_string(*at / outputs + 1) +
                " (counting from 1) is not finite; its numbers are far beyond those trained on");
  }
  if (data.has_answers()) made.score = score_of(made, members.front(), data);
  return made;
}

}  // namespace lockstep::train
