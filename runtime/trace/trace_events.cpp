// The timeline, in Chrome's trace event format.

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "trace/trace_file.hpp"

namespace lockstep::detail::tracing {
namespace {

// Perfetto takes thread 0 for the one whose number is the process's, and merges their slices. So
// that one shows the steps, and the participants' threads are numbered beyond any series.
constexpr std::uint64_t first_participant_thread = 1000;

class event_writer {
 public:
  event_writer(const session& trace, const wording& words, json_writer& out)
      : trace_(trace), words_(words), out_(out) {}

  void names(const account& series) {
    name("process_name", series.id, series.id, shortened(series.about.name));
    name("thread_name", series.id, series.id, "steps");
  }

  void step(const step_summary& whole) {
    const account& series = trace_.accounts[whole.series - 1];
    begin("X", "step", words_.stage_name(series, whole.stage), series.id, series.id);
    extent(whole.start, whole.start + whole.figures.duration);
    out_.open("args", '{');
    out_.number("step", whole.index);
    out_.number("superstep", whole.superstep);
    out_.number("stage", whole.stage);
    out_.number("bytes", whole.figures.bytes);
    optional_index(out_, "last", whole.last.participant);
    optional_index(out_, "rank", whole.last.rank);
    optional_index(out_, "node", whole.last.node);
    if (whole.last.participant != none) out_.number("cost_ns", words_.nanoseconds(whole.last.cost));
    end();
  }

  /// Give each participant's slices in the order of their starts.
  void slice(const step_summary& whole, const timeline::slice& part) {
    using activity = timeline::slice::activity;
    const account& series = trace_.accounts[whole.series - 1];
    std::string_view category = "waiting";
    std::string_view title = category;
    if (part.what == activity::communication) {
      category = "communication";
      title = words_.stage_name(series, whole.stage);
    } else if (part.what == activity::compute) {
      const bool is_device = series.participants[part.participant].who.kind == party::role::device;
      category = is_device ? "device" : "compute";
      title = part.node != none ? shortened(series.about.nodes[part.node].name) : "compute";
    }
    begin("X", category, title, series.id, thread_for(series, part));
    extent(part.start, part.stop);
    out_.open("args", '{');
    out_.number("step", whole.index);
    out_.number("participant", part.participant);
    optional_index(out_, "node", part.node);
    if (part.bytes > 0) out_.number("bytes", part.bytes);
    end();
  }

  void mark(const timeline::mark& moment) {
    constexpr std::array<std::string_view, 5> titles = {"join", "leave", "evict", "miss",
                                                        "failure"};
    begin("i", moment.kind == mark_kind::failure ? "failure" : "membership",
          titles[static_cast<std::size_t>(moment.kind)], moment.series, moment.series);
    end_instant(moment.time, "p", moment.text, moment.superstep);
  }

  void mark(const recovery_log::entry& moment) {
    constexpr std::array<std::string_view, 3> titles = {"snapshot", "rollback", "resume"};
    begin("i", "recovery", titles[static_cast<std::size_t>(moment.what)], 0, 0);
    end_instant(moment.time, "g", moment.text, moment.step);
  }

 private:
  struct track {
    std::uint64_t thread;
    ticks free_from;
  };

  // The first of a participant's threads that is free.
  std::uint64_t thread_for(const account& series, const timeline::slice& part) {
    std::vector<track>& own = tracks_[{series.id, part.participant}];
    for (track& each : own) {
      if (each.free_from > part.start) continue;
      each.free_from = part.stop;
      return each.thread;
    }
    const std::uint64_t place = own.size() * series.participants.size() + part.participant;
    own.push_back({first_participant_thread + place, part.stop});
    name("thread_name", series.id, own.back().thread,
         words_.name_of(series.participants[part.participant].who));
    return own.back().thread;
  }

  void name(std::string_view what, std::uint32_t series, std::uint64_t thread,
            std::string_view text) {
    begin("M", {}, what, series, thread);
    out_.open("args", '{');
    out_.text("name", text);
    end();
  }

  void begin(std::string_view phase, std::string_view category, std::string_view title,
             std::uint32_t series, std::uint64_t thread) {
    out_.open("", '{');
    out_.text("ph", phase);
    if (!category.empty()) out_.text("cat", category);
    out_.text("name", title);
    out_.number("pid", series);
    out_.number("tid", thread);
  }

  // Both ends are rounded, so that slices that touch do not come to overlap.
  void extent(ticks start, ticks stop) {
    out_.thousandths("ts", words_.moment(start));
    out_.thousandths("dur", words_.moment(stop) - words_.moment(start));
  }

  void end_instant(ticks time, std::string_view scope, std::string_view text, std::uint64_t step) {
    out_.thousandths("ts", words_.moment(time));
    out_.text("s", scope);
    out_.open("args", '{');
    out_.text("text", text);
    out_.number("superstep", step);
    end();
  }

  void end() {
    out_.close();
    out_.close();
  }

  const session& trace_;
  const wording& words_;
  json_writer& out_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<track>> tracks_;
};

}  // namespace

void write_events(const session& trace, const wording& words, json_writer& out) {
  event_writer events(trace, words, out);
  for (const account& series : trace.accounts) events.names(series);

  std::vector<std::pair<const step_summary*, const timeline::slice*>> slices;
  for (const timeline::page& page : trace.detail.pages) {
    for (std::size_t at = 0; const timeline::step& step : page.steps) {
      events.step(step.summary);
      for (; at < step.slices_end; ++at) slices.emplace_back(&step.summary, &page.slices[at]);
    }
  }
  std::ranges::sort(slices, {}, [](const auto& each) { return each.second->start; });
  for (const auto& [step, part] : slices) events.slice(*step, *part);

  for (const recovery_log::entry& moment : trace.recovery.returns) events.mark(moment);
  for (const timeline::mark& moment : trace.detail.first_marks) events.mark(moment);
  for (const timeline::mark& moment : trace.detail.latest_marks) events.mark(moment);
  for (const recovery_log::entry& moment : trace.recovery.cuts) events.mark(moment);
}

}  // namespace lockstep::detail::tracing
