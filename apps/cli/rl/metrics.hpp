// Each update's figures, as rows of metrics.csv and in a checkpoint.
#pragma once

#include <string>
#include <vector>

#include <lockstep/recovery.hpp>
#include <lockstep/rl/trainer.hpp>

namespace lockstep::cli {

std::string metrics_header();
void append_metrics(std::string& text, const rl::progress& update);

/// Has checkpoints hold the figures that are columns, so that a resumed run's files are complete.
void keep_metrics(recovery& guard, std::vector<rl::progress>& history);

}  // namespace lockstep::cli
