#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <lockstep/graph/load.hpp>

#include "fields.hpp"
#include "input/bytes/source.hpp"
#include "input/refusals.hpp"
#include "input/text/file_head.hpp"

namespace lockstep::graph::readers {

struct graph_size {
  std::uint64_t vertices = 0;
  std::uint64_t edges = 0;
  std::uint64_t text_bytes = 0;  ///< of names and labels
};

/// One call of `load`, as a format's reader sees it: the open file, the options, and what the
/// caller is to be told. Readers throw `load_error` with the bare cause; `explain` completes it.
class reading {
 public:
  reading(runtime& rt, const load_options& options) : rt_(rt), options_(options) {}

  runtime& rt() const { return rt_; }
  const load_options& options() const { return options_; }

  /// Turns to another file, which later warnings and refusals are about.
  void open(const std::filesystem::path& file);
  const std::filesystem::path& file() const { return file_; }
  source& input() { return *input_; }
  /// Call it before any of the input is read.
  const file_head& head();
  /// Lets fields in quotes hold line breaks, at the price of reading the file in order. Makes a
  /// new head.
  void allow_quoted_breaks();

  /// A reader calls one of these three before it reads an edge's weight, or at the latest when it
  /// has read the last edge. The last two throw if weights are required.
  void found_weights() { has_weights_ = true; }
  void found_no_weights(const std::string& advice = {}) const;
  void found_unusable_weights(const remark& why);
  bool has_weights() const { return has_weights_; }
  bool keeps_weights() const { return has_weights_ && options_.weights != weighting::ignored; }

  /// Each throws if such a graph would not fit in memory.
  void check_declared_size(const graph_size& size, std::uint64_t line) const;
  void check_size(const graph_size& size, std::uint64_t line) const;

  void warn(const remark& doubt) { warnings_.push_back(located(doubt, file_)); }
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// The refusal with its file and line, and with any damage to the file as its likely cause.
  load_error explain(const load_error& fault) { return explained(fault, file_, input_.get()); }

 private:
  std::optional<std::string> why_too_large(const graph_size& size) const;

  runtime& rt_;
  const load_options& options_;
  std::filesystem::path file_;
  std::unique_ptr<source> input_;
  std::unique_ptr<file_head> head_;
  bool has_weights_ = false;
  std::vector<std::string> warnings_;
};

/// Refuses a file that goes on and on without adding to the graph.
class idle_watch {
 public:
  void note_progress() { idle_bytes_ = 0; }
  /// Throws past `limits::idle_text`.
  void note_text(std::uint64_t bytes, std::uint64_t line);

 private:
  std::uint64_t idle_bytes_ = 0;
};

}  // namespace lockstep::graph::readers
