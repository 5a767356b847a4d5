#include "divergence.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <lockstep/error.hpp>

#include "terminal.hpp"

namespace lockstep::cli {
namespace {

// An untrained network's loss is up to about three times that of guessing.
constexpr double exploded_ratio = 10;

double mean_loss_on(runtime& rt, const train::model& model, std::span<const train::dataset> parts) {
  double total = 0;
  double rows = 0;
  for (const train::dataset& part : parts) {
    if (part.rows() == 0) continue;
    total += train::evaluate(rt, model, part).loss * static_cast<double>(part.rows());
    rows += static_cast<double>(part.rows());
  }
  return total / rows;
}

}  // namespace

void check_divergence(runtime& rt, const train::model& model, std::span<const train::dataset> parts,
                      std::span<const double> losses) {
  // To guess is to call all classes as likely, or to give the mean of targets of variance 1.
  const bool classifies = model.task == train::task::classification;
  const auto outputs = static_cast<double>(model.shape.outputs);
  const double guessing = classifies ? std::log(std::max(outputs, 2.0)) : outputs;

  double worst = 0;
  for (const double loss : losses) worst = std::fmax(worst, loss);  // passes over a NaN
  if (worst <= exploded_ratio * guessing) return;

  // A score's loss is for one target, and training's for all of a row's.
  const double last = mean_loss_on(rt, model, parts) * (classifies ? 1 : outputs);
  if (last <= exploded_ratio * guessing) {
    return warn(
        fmt::format("the loss rose to {:.4g}, where guessing gives {:.4g}, so the model may be "
                    "poor; lower --lr",
                    worst, guessing));
  }
  throw error(fmt::format(
      "training diverged: the model's loss is {:.4g}, where guessing gives {:.4g}; lower --lr",
      last, guessing));
}

}  // namespace lockstep::cli
