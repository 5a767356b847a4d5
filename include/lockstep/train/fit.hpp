// Data-parallel training.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/device.hpp>
#include <lockstep/recovery_options.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/train/dataset.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::train {

/// How a shard sends its gradient. What a step loses is added to the next one's.
struct compression {
  enum class method : std::uint8_t { none, bf16, fp8, mxfp4, top_k };

  method kind = method::none;
  double fraction = 0.01;  ///< For `top_k`, the share of the values that are sent, the largest.

  /// From "none", "bf16", "fp8", "mxfp4" or such as "topk:0.01". Throws `error` for anything else.
  static compression parse(std::string_view text);
  std::string name() const;
};

struct epoch_report {
  std::size_t epoch = 0;  ///< From 1.
  double loss = 0;        ///< The mean over its rows, as each was trained on. Targets are scaled.
  double seconds = 0;
};

struct fit_options {
  static constexpr std::size_t max_shards = 4096;

  std::size_t epochs = 10;
  std::size_t batch = 128;      ///< Rows in a step. An epoch's last may have fewer.
  float learning_rate = 1e-3F;  ///< Adam's.
  std::uint64_t seed = 0;       ///< Decides the order of the rows.

  /// Parts of a batch, each with a gradient of its own. No more workers than this are busy, and the
  /// result's bits depend on it. If unset, one for every 32 rows of a batch, and at most 64.
  std::optional<std::size_t> shards = {};
  train::compression compression = {};

  /// Keeps a replica on each of these, in place of shards on the runtime's workers. Processes all
  /// give the whole list and are dealt it in blocks, so two of them may each have their "cuda:0".
  std::vector<device> devices = {};

  /// Takes snapshots and checkpoints between steps, and resumes from them, also with more epochs.
  /// It serves one call, which registers its own state.
  recovery* guard = nullptr;

  /// The processes that share the shards. Each makes the call, with the same model, data and
  /// options, and gets the same result. If unset, they are those of `guard`.
  process_group* across = nullptr;

  /// Called one at a time, on any of the runtime's workers, while training waits, and in every
  /// process. After a rollback they are called again for the same steps.
  std::function<void(std::uint64_t step, std::uint64_t steps)> on_progress = {};
  std::function<void(const epoch_report&, const model&)> on_epoch = {};
};

/// Throws what `fit` would for these options, so that it can be known before data is loaded.
void check(const fit_options& options);

struct fit_result {
  std::vector<epoch_report> epochs;  ///< Those before a resume too.
  std::size_t shards = 0;
  std::uint64_t bytes_sent = 0;  ///< The gradients of all shards and steps.
  std::uint64_t bytes_uncompressed = 0;
};

/// Trains `net` from its present parameters with Adam, on the mean loss of each batch: the cross
/// entropy, or the squared error. Its bits are the same on any number of workers and
/// processes, and after a resume.
///
/// It runs on ranks, so any thread may call it, but not from inside the runtime's own work. Throws
/// `error` for an option out of range, data that is empty or does not fit the model, a loss that
/// is no longer finite, or processes that were given different things.
fit_result fit(runtime& rt, model& net, const dataset& data, const fit_options& options = {});

}  // namespace lockstep::train
