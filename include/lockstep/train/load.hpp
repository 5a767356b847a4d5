// Data sets from files: CSV, IDX and .npy, gzipped or not, and folders of the last two.
// docs/train-command.md describes the formats and the limits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <lockstep/load_error.hpp>
#include <lockstep/train/dataset.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::train {

/// Whatever is left unset is taken from the files.
struct load_options {
  /// The column of answers, by its name or its number from 1, or several for a regression. For an
  /// IDX or .npy file, it may instead be the name of the file of answers.
  std::vector<std::string> answers = {};
  /// Columns that are not features.
  std::vector<std::string> ignored = {};
  /// Unless this is set, text and a few small whole numbers are classes.
  std::optional<train::task> task = {};
  /// The test set's file or folder, in place of a folder's own.
  std::optional<std::filesystem::path> test = {};

  /// These three are as for an edge list.
  std::optional<char> separator = {};
  std::optional<bool> header = {};
  std::optional<char> decimal_mark = {};

  /// A file is refused if it would need more bytes than this, or than the machine has.
  std::optional<std::uint64_t> memory_limit = {};
  /// Told, on the calling thread, of anything that may not have been read as its author meant.
  std::function<void(const std::string& message)> on_warning = {};
};

/// All have the same features and the same classes, in the same order.
struct loaded_data {
  std::vector<dataset> training;  ///< One for each path.
  std::optional<dataset> test;
};

/// Reads data to train on. Later files' columns are matched to the first one's by name. "-" is
/// standard input. Throws `load_error`.
loaded_data load(runtime& rt, std::span<const std::filesystem::path> paths,
                 const load_options& options = {});

/// Reads data for a model to predict, with the model's columns and classes. Of a folder it reads
/// the test set, if there is one. There need not be answers. Throws `load_error`.
dataset load_for(runtime& rt, const model& trained, const std::filesystem::path& path,
                 const load_options& options = {});

/// Moves a share of the rows, rounded down and chosen by the seed, out of `data`. Both parts keep
/// their order. Throws `error` unless the share is at least 0 and below 1.
dataset hold_out(dataset& data, double share, std::uint64_t seed);

}  // namespace lockstep::train
