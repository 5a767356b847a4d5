// What both kinds of training ask of their arguments and of a checkpoint.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <lockstep/process_group.hpp>
#include <lockstep/recovery.hpp>
#include <lockstep/train/dataset.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::train::detail {

/// Throws `error`, saying that `what` must be `rule`.
void require_option(bool holds, std::string_view what, std::string_view rule, double value);

/// Throws `error` unless there are rows, and all are sound and fit the model.
void require_trainable(const model& net, std::span<const dataset> parts);

/// Throws `error` if training needs more bytes than the machine has.
void require_memory(double bytes, std::string_view advice);

/// Throws `error` if the loss in this epoch or round is not finite.
void require_finite(double loss, std::string_view period, std::size_t number);

/// The processes that a call's options name, themselves or through their guard. Null for only one.
/// Throws `error` if the two disagree.
process_group* processes_of(process_group* across, const recovery* guard);

/// A collective call. Throws `error` unless every process has the same first model and as many
/// epochs or rounds. A checkpoint depends on neither: another release or C library may initialise
/// a model to other bits.
void require_same_start(process_group* across, const model& net, std::size_t length);

/// Has checkpoints, and processes, with other data or layers refused. Keeps the model's scaling, as
/// its parameters mean nothing without it.
void register_inputs(recovery& guard, model& net, std::span<const dataset> parts);

}  // namespace lockstep::train::detail
