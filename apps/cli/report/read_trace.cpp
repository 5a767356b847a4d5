// From a trace's JSON to checked structures.

#include <algorithm>
#include <array>
#include <cmath>
#include <istream>
#include <string_view>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <lockstep/error.hpp>

#include "report/json_stream.hpp"
#include "report/trace.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

constexpr std::uint64_t newest_trace_version = 1;
constexpr std::size_t most_series = 256;
constexpr std::size_t most_summary_bytes = std::size_t{256} << 20;
constexpr std::size_t longest_name = 1000;

class trace_damage : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An object's values, each checked as it is taken.
class trace_fields {
 public:
  trace_fields(const nlohmann::json& object, std::string_view place)
      : object_(object), place_(place) {}

  bool has(const char* key) const { return object_.contains(key); }

  std::uint64_t count(const char* key) const { return count_in(at(key), key); }
  double amount(const char* key) const { return static_cast<double>(count(key)); }

  std::size_t index(const char* key, std::size_t size) const {
    return index_in(at(key), key, size);
  }

  double microseconds(const char* key) const {
    const nlohmann::json& value = at(key);
    if (!value.is_number() || !(std::abs(value.get<double>()) < 1e15)) refuse(key, "is no time");
    return std::round(1000 * value.get<double>());
  }

  bool flag(const char* key) const {
    if (!at(key).is_boolean()) refuse(key, "is neither true nor false");
    return at(key);
  }

  std::string raw_text(const char* key) const {
    if (!at(key).is_string()) refuse(key, "is not text");
    return at(key).get_ref<const std::string&>().substr(0, longest_name);
  }
  std::string text(const char* key) const { return printable(raw_text(key)); }

  trace_fields inner(const char* key) const { return {at(key), key}; }

  template <class Read>
  auto list(const char* key, const Read& read) const {
    if (!at(key).is_array()) refuse(key, "is not a list");
    std::vector<decltype(read(*this))> all;
    for (const nlohmann::json& element : at(key)) all.push_back(read({element, key}));
    return all;
  }

  /// For an element of a list of numbers.
  double as_amount() const { return static_cast<double>(count_in(object_, "an entry")); }
  std::size_t as_index(std::size_t size) const { return index_in(object_, "an entry", size); }

  std::size_t size_of(const char* key) const { return at(key).size(); }

  [[noreturn]] void refuse(const char* key, std::string_view why) const {
    throw trace_damage(fmt::format("in {}, {} {}", place_, key, why));
  }

 private:
  const nlohmann::json& at(const char* key) const {
    const auto found = object_.find(key);
    if (found == object_.end()) refuse(key, "is missing");
    return *found;
  }

  std::uint64_t count_in(const nlohmann::json& value, const char* key) const {
    if (!value.is_number_unsigned()) refuse(key, "is not a whole number from 0");
    return value;
  }

  std::size_t index_in(const nlohmann::json& value, const char* key, std::size_t size) const {
    const std::uint64_t index = count_in(value, key);
    if (index >= size) refuse(key, fmt::format("is {}, but there are only {}", index, size));
    return index;
  }

  const nlohmann::json& object_;
  std::string_view place_;
};

step_figures figures_in(const trace_fields& in) {
  const step_figures found{.steps = in.count("steps"),
                           .duration = in.amount("duration_ns"),
                           .work = in.amount("work_ns"),
                           .balanced = std::min(in.amount("balanced_ns"), in.amount("work_ns")),
                           .communication = in.amount("communication_ns"),
                           .other = in.amount("other_ns"),
                           .bytes = in.amount("bytes"),
                           .h_bytes = in.amount("h_bytes")};
  const double rounding = 16 + 1e-9 * found.duration;
  if (std::abs(found.work + found.communication + found.other - found.duration) > rounding) {
    in.refuse("duration_ns", "is not the sum of its parts");
  }
  return found;
}

last_arrival arrival_in(const trace_fields& in, const traced_series& owner) {
  return {
      .participant = in.index("participant", owner.participants.size()),
      .rank = in.has("rank") ? std::optional(in.count("rank")) : std::nullopt,
      .node = in.has("node") ? std::optional(in.index("node", owner.nodes.size())) : std::nullopt,
      .times = in.has("times") ? in.count("times") : 1,
      .cost = in.amount("cost_ns"),
      .waited = in.amount("waited_ns")};
}

traced_series series_in(const trace_fields& in) {
  using part = const trace_fields&;
  traced_series found;
  found.id = in.count("id");
  found.kind = in.text("kind");
  found.name = in.text("name");
  found.runtime = in.count("runtime");
  found.nested = in.flag("nested");
  found.start = in.amount("start_ns");
  found.end = in.amount("end_ns");
  found.joins = in.count("joins");
  found.leaves = in.count("leaves");
  found.evictions = in.count("evictions");
  found.totals = figures_in(in.inner("totals"));
  found.stages = in.list(
      "stages", [](part stage) { return traced_stage{stage.text("name"), figures_in(stage)}; });
  found.nodes = in.list("nodes", [&](part node) {
    const auto earlier = [&](part entry) { return entry.as_index(in.size_of("nodes")); };
    return traced_node{node.text("name"),           node.text("kind"),
                       node.text("device"),         node.index("stage", found.stages.size()),
                       node.list("after", earlier), node.amount("compute_ns"),
                       node.amount("bytes")};
  });
  found.participants = in.list("participants", [](part one) {
    return participant{one.text("name"),         one.text("kind"),
                       one.count("missed"),      one.amount("compute_ns"),
                       one.amount("waiting_ns"), one.amount("communication_ns"),
                       one.amount("other_ns")};
  });
  found.stragglers = in.list("stragglers", [&](part one) { return arrival_in(one, found); });
  found.worst = in.list("worst", [&](part step) {
    return bad_step{
        step.count("step"),
        step.count("superstep"),
        step.index("stage", found.stages.size()),
        step.amount("start_ns"),
        figures_in(step),
        step.has("last") ? std::optional(arrival_in(step.inner("last"), found)) : std::nullopt};
  });
  found.history = in.list("history", [&](part bin) {
    history_bin read{bin.count("first_step"), bin.count("steps"), bin.amount("duration_ns"),
                     bin.list("waiting_ns", [](part entry) { return entry.as_amount(); })};
    read.waiting.resize(std::min(read.waiting.size(), found.participants.size()));
    return read;
  });
  return found;
}

void add_event(timeline& events, const trace_fields& in) {
  const std::string phase = in.raw_text("ph");
  if (phase == "i") {
    events.add(
        {in.count("pid"), in.text("name"), in.inner("args").text("text"), in.microseconds("ts")});
  }
  if (phase != "X" || !events.takes_slices()) return;

  constexpr std::array<std::string_view, 5> categories = {"step", "compute", "device", "waiting",
                                                          "communication"};
  const auto* const category = std::ranges::find(categories, in.raw_text("cat"));
  if (category == categories.end()) return;
  const auto what = static_cast<slice::activity>(category - categories.begin());
  const trace_fields args = in.inner("args");
  const char* const who = what == slice::activity::step ? "last" : "participant";
  events.add({.series = in.count("pid"),
              .thread = in.count("tid"),
              .what = what,
              .name = 0,
              .start = in.microseconds("ts"),
              .duration = std::max(in.microseconds("dur"), 0.0),
              .step = args.count("step"),
              .participant = args.has(who) ? static_cast<std::int64_t>(args.count(who)) : -1},
             in.raw_text("name"));
}

constexpr std::string_view how_to_record = "record one with LOCKSTEP_TRACE=FILE or --trace FILE";

std::string explanation_of(const bad_json& fault) {
  switch (fault.why()) {
    case bad_json::cause::no_object:
      return fmt::format("this is not a Lockstep trace, which is plain JSON; {}", how_to_record);
    case bad_json::cause::cut_short:
      return fmt::format("the trace is cut short at {}; copy or record it again", fault.what());
    case bad_json::cause::malformed:
      return fmt::format("the JSON is damaged at {}; copy or record it again", fault.what());
    default:
      return fmt::format("it has {}, which is more than a report can read", fault.what());
  }
}

}  // namespace

recorded_run read_trace(std::istream& input, const std::string& file, std::size_t most_slices) try {
  recorded_run run;
  run.timeline = timeline(most_slices);
  // The version may come last, and is the better explanation of anything strange before it.
  std::optional<std::string> damage;
  const auto patiently = [&](const char* place, auto read) {
    return [&damage, place, read](const nlohmann::json& element) {
      try {
        if (!damage) read(trace_fields(element, place));
      } catch (const trace_damage& found) {
        damage = found.what();
      }
    };
  };
  const auto take_event = [&](const trace_fields& in) { add_event(run.timeline, in); };
  const auto take_series = [&](const trace_fields& in) {
    if (run.series.size() == most_series) throw trace_damage("it has more than 256 series");
    run.series.push_back(series_in(in));
  };
  const nlohmann::json rest = read_streaming(
      input, {{{"traceEvents"}, patiently("an event", take_event)},
              {{"lockstep", "series"}, patiently("a series", take_series), most_summary_bytes}});

  if (!rest.contains("lockstep")) {
    throw error(
        fmt::format("{}: this is not a Lockstep trace, as it has no \"lockstep\" summary; {}", file,
                    how_to_record));
  }
  const trace_fields summary(rest["lockstep"], "the summary");
  if (const std::uint64_t version = summary.count("version"); version > newest_trace_version) {
    throw error(
        fmt::format("{}: the trace has version {}, and this Lockstep reads up to {}; use a "
                    "newer one",
                    file, version, newest_trace_version));
  }
  if (damage) throw trace_damage(*damage);
  summary.list("series", [&](const trace_fields&) -> int {
    summary.refuse("series", "holds something that is not an object");
  });
  run.program = summary.text("program");
  run.duration = summary.amount("duration_ns");
  run.recording = summary.amount("recording_ns");
  run.dropped_steps = summary.count("dropped_steps");
  run.unrecorded_steps = summary.count("unrecorded_steps");
  if (summary.has("snapshots")) {
    run.snapshots = summary.count("snapshots");
    run.snapshot_pauses = summary.amount("snapshot_ns");
    run.rollbacks = summary.count("rollbacks");
  }
  run.timeline.finish();
  return run;
} catch (const trace_damage& found) {
  throw error(fmt::format("{}: the trace is damaged: {}; record it again", file, found.what()));
} catch (const bad_json& fault) {
  throw error(fmt::format("{}: {}", file, explanation_of(fault)));
} catch (const std::ios_base::failure& failure) {
  throw error(fmt::format("{}: cannot read the trace: {}", file, failure.code().message()));
}

}  // namespace lockstep::cli
