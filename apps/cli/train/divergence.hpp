#pragma once

#include <span>

#include <lockstep/runtime.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::cli {

/// Judges a run one of whose `losses` was finite but far above that of guessing. Throws `error` if
/// the model is still that bad on the rows that it was trained on, and otherwise warns.
void check_divergence(runtime& rt, const train::model& model, std::span<const train::dataset> parts,
                      std::span<const double> losses);

}  // namespace lockstep::cli
