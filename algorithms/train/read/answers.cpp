#include "answers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_map>

#include "input/text/words.hpp"

namespace lockstep::train::readers {
namespace {

constexpr std::size_t most_classes = 10'000;

/// Of all the sheets' answers. Each set stops growing once it is past `most_classes`.
struct census {
  std::size_t cells = 0;
  std::size_t word_cells = 0;
  std::set<double> numbers;
  std::set<std::string> spellings;

  void add(const raw_answers& answers) {
    for (std::size_t i = 0; i < answers.numbers.size(); ++i, ++cells) {
      const double number = answers.numbers[i];
      if (std::isnan(number)) {
        ++word_cells;
      } else if (numbers.size() <= most_classes) {
        numbers.insert(number);
      }
      if (spellings.size() > most_classes) continue;
      spellings.insert(answers.words.empty() ? numeral_of(number) : answers.words[i]);
    }
  }

  /// Whole numbers that recur: a few of any size, or many that count up from 0 or 1.
  bool numbers_look_like_classes() const {
    if (!std::ranges::all_of(numbers, [](double x) { return x == std::floor(x); })) return false;
    const std::size_t distinct = numbers.size();
    if (distinct <= 20) return distinct <= 2 || cells >= 2 * distinct;
    const double least = *numbers.begin();
    return (least == 0 || least == 1) && distinct <= 1000 && cells >= 5 * distinct &&
           *numbers.rbegin() - least + 1 == static_cast<double>(distinct);
  }
};

/// A word among numbers, or one such as "NA", is more likely a slip than a class.
void refuse_doubtful_words(const raw_answers& answers, bool mostly_numbers) {
  for (std::size_t i = 0; i < answers.words.size(); ++i) {
    if (!std::isnan(answers.numbers[i])) continue;
    const std::string advice = "; correct it, or pass --task classification if it is a class";
    if (stands_for_missing(answers.words[i])) answers.refuse(i, " marks a missing answer" + advice);
    if (mostly_numbers) answers.refuse(i, " is not a number, unlike most of its column" + advice);
  }
}

[[noreturn]] void refuse_answers(const raw_answers& answers, const std::string& cause) {
  throw load_error(located({0, cause}, answers.file), 0);
}

std::vector<float> as_targets(const raw_answers& answers) {
  std::vector<float> targets;
  targets.reserve(answers.numbers.size());
  for (const double number : answers.numbers) {
    if (std::isnan(number)) answers.refuse(targets.size(), " is not a number");
    if (std::abs(number) > std::numeric_limits<float>::max()) {
      answers.refuse(targets.size(), " is too large for a float");
    }
    targets.push_back(static_cast<float>(number));
  }
  return targets;
}

std::vector<std::uint32_t> as_labels(const raw_answers& answers, const answer_kind& kind) {
  std::unordered_map<std::string, std::uint32_t> indexes;
  for (std::uint32_t i = 0; i < kind.outputs; ++i) {
    indexes.emplace(kind.classes.empty() ? std::to_string(i) : kind.classes[i], i);
  }
  std::vector<std::uint32_t> labels;
  labels.reserve(answers.numbers.size());
  for (std::size_t i = 0; i < answers.numbers.size(); ++i) {
    auto found = answers.words.empty() ? indexes.end() : indexes.find(answers.words[i]);
    if (found == indexes.end() && !std::isnan(answers.numbers[i])) {
      found = indexes.find(numeral_of(answers.numbers[i]));
    }
    if (found == indexes.end()) {
      answers.refuse(i,
                     " is not one of the model's classes; to predict without scoring, leave the "
                     "answers out");
    }
    labels.push_back(found->second);
  }
  return labels;
}

}  // namespace

answer_kind settle_answers(std::span<const sheet> sheets, std::optional<train::task> stated) {
  const raw_answers& first = sheets.front().answers;
  if (first.width > 1 && stated == task::classification) {
    refuse_answers(
        first, "classification takes one column of answers, not " + std::to_string(first.width));
  }
  if (first.width > 1 || stated == task::regression) return {task::regression, first.width, {}};

  census all;
  for (const sheet& each : sheets) all.add(each.answers);
  answer_kind kind{task::classification, 0, {}};
  if (all.word_cells > 0) {
    for (const sheet& each : sheets) {
      if (!stated) refuse_doubtful_words(each.answers, 2 * all.word_cells < all.cells);
    }
    kind.classes.assign(all.spellings.begin(), all.spellings.end());
  } else if (stated || all.numbers_look_like_classes()) {
    for (const double number : all.numbers) kind.classes.push_back(numeral_of(number));
  } else {
    return {task::regression, 1, {}};
  }

  kind.outputs = kind.classes.size();
  if (kind.outputs > most_classes) {
    refuse_answers(first, "the answers have more than the limit of " +
                              std::to_string(most_classes) + " classes; check --label");
  }
  if (kind.outputs == 1) {
    refuse_answers(first, "every answer is " + cited(kind.classes.front()) +
                              ", so there is nothing to learn; check --label");
  }
  return kind;
}

dataset with_answers(sheet read, const answer_kind& kind) {
  read.data.outputs = kind.outputs;
  read.data.classes = kind.classes;
  if (read.answers.width == 0) return std::move(read.data);

  const bool classifies = kind.task == task::classification;
  if (const std::size_t wanted = classifies ? 1 : kind.outputs; read.answers.width != wanted) {
    refuse_answers(read.answers, "it has " + std::to_string(read.answers.width) +
                                     " answers in a row, not " + std::to_string(wanted));
  }
  if (classifies) {
    read.data.labels = as_labels(read.answers, kind);
  } else {
    read.data.targets = as_targets(read.answers);
  }
  return std::move(read.data);
}

void fold_one_hot(raw_answers& answers) {
  if (answers.width < 2) return;
  std::vector<double> indexes;
  for (std::size_t start = 0; start < answers.numbers.size(); start += answers.width) {
    const auto cells = std::span(answers.numbers).subspan(start, answers.width);
    const auto one = std::ranges::find(cells, 1.0);
    if (one == cells.end() || std::ranges::count(cells, 0.0) != std::ssize(cells) - 1) return;
    indexes.push_back(static_cast<double>(one - cells.begin()));
  }
  answers.numbers = std::move(indexes);
  answers.width = 1;
}

std::string numeral_of(double number) {
  if (number == std::floor(number) && std::abs(number) < 0x1p63) {
    return std::to_string(static_cast<std::int64_t>(number));
  }
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

}  // namespace lockstep::train::readers
