#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lockstep::cli {

struct slice {
  enum class activity : std::uint8_t { step, compute, device, waiting, communication };

  std::uint64_t series;
  std::uint64_t thread;
  activity what;
  std::size_t name;  ///< An index into the timeline's names.
  double start;
  double duration;
  std::uint64_t step;
  /// Whose slice it is or, for a step, who came last. -1 for nobody, and not checked.
  std::int64_t participant;
};

/// A change of membership, a failure or, with series 0, an event of recovery.
struct timeline_mark {
  std::uint64_t series;
  std::string name;
  std::string text;
  double time;
};

/// The slices of a trace, which come in any order. Of too many it keeps the earliest and latest.
class timeline {
 public:
  static constexpr std::size_t most_marks = 2000;
  static constexpr std::size_t most_names = 20'000;

  explicit timeline(std::size_t most_slices = 0) : most_slices_(most_slices) {}

  bool takes_slices() const { return most_slices_ > 0; }
  void add(slice next, const std::string& name);
  void add(timeline_mark next);
  /// Sorts the slices by their start.
  void finish();

  const std::vector<slice>& slices() const { return slices_; }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<timeline_mark>& marks() const { return marks_; }
  std::uint64_t left_out() const { return added_ - slices_.size(); }

 private:
  void drop_the_middle();

  std::size_t most_slices_;
  std::uint64_t added_ = 0;
  std::vector<slice> slices_;
  std::vector<std::string> names_ = {"…"};  // the first stands for all beyond the limit
  std::map<std::string, std::size_t> index_of_name_;
  std::vector<timeline_mark> marks_;
};

}  // namespace lockstep::cli
