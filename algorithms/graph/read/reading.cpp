#include "reading.hpp"

#include "../size_limit.hpp"
#include "fields.hpp"
#include "input/text/quoted_lines.hpp"
#include "limits.hpp"

namespace lockstep::graph::readers {

void reading::open(const std::filesystem::path& file) {
  file_ = file;
  head_.reset();
  input_.reset();
  input_ = std::make_unique<source>(file_);
}

const file_head& reading::head() {
  if (!head_) head_ = std::make_unique<file_head>(input_->stream());
  return *head_;
}

void reading::allow_quoted_breaks() {
  head_.reset();
  input_->filter(hide_quoted_breaks);
}

void reading::found_no_weights(const std::string& advice) const {
  if (options_.weights != weighting::required) return;
  throw load_error(
      "weights are needed, but the file has none" + (advice.empty() ? "" : "; " + advice), 0);
}

void reading::found_unusable_weights(const remark& why) {
  if (options_.weights == weighting::required) {
    throw load_error("weights are needed, but " + why.text, why.line);
  }
  if (options_.weights == weighting::if_present) {
    warn({why.line, "read without weights, since " + why.text});
  }
}

std::optional<std::string> reading::why_too_large(const graph_size& size) const {
  return graph::why_too_large(size.vertices, size.edges, size.text_bytes, keeps_weights(),
                              options_.memory_limit);
}

void reading::check_declared_size(const graph_size& size, std::uint64_t line) const {
  if (const auto reason = why_too_large(size)) {
    throw load_error("the declared size is too large: " + *reason, line);
  }
}

void reading::check_size(const graph_size& size, std::uint64_t line) const {
  if (const auto reason = why_too_large(size)) {
    throw load_error(
        (line > 0 ? "the graph is too large: so far, " : "the graph is too large: ") + *reason,
        line);
  }
}

void idle_watch::note_text(std::uint64_t bytes, std::uint64_t line) {
  idle_bytes_ += bytes;
  if (idle_bytes_ <= limits::idle_text) return;
  throw load_error("the text before this line passes the limit of " +
                       limits::spelled(limits::idle_text) +
                       " without a vertex or an edge; remove its comments and blank lines",
                   line);
}

}  // namespace lockstep::graph::readers
