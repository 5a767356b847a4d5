// From the answers as files have them to labels or targets.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sheet.hpp"

namespace lockstep::train::readers {

struct answer_kind {
  train::task task;
  std::size_t outputs;
  std::vector<std::string> classes;  ///< Numbers in their order, or words in that of their bytes.
};

/// What the answers of all the sheets are, taken together. Throws `load_error`.
answer_kind settle_answers(std::span<const sheet> sheets, std::optional<train::task> stated);

/// Throws `load_error` for an answer of another kind, or of a class that is not there.
dataset with_answers(sheet read, const answer_kind& kind);

/// Rows that are all zeros but for a single one become the index of the one.
void fold_one_hot(raw_answers& answers);

/// The shortest spelling, so that "1.0" and "1" are one class.
std::string numeral_of(double number);

}  // namespace lockstep::train::readers
