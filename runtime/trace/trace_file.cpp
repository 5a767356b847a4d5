#include "trace/trace_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <functional>
#include <vector>

#include <unistd.h>

namespace lockstep::detail::tracing {
namespace {

constexpr std::uint64_t trace_version = 1;

constexpr std::array<std::string_view, 5> series_words = {"graph", "loops", "ranks", "barrier",
                                                          "dynamic_barrier"};
constexpr std::array<std::string_view, 8> role_words = {"worker", "device", "index",  "rank",
                                                        "thread", "member", "others", "process"};

class summary_writer {
 public:
  summary_writer(const wording& words, json_writer& out) : words_(words), out_(out) {}

  void series(const account& sums) {
    const std::span history =
        std::span(sums.history)
            .first(sums.history.size() - (sums.history.back().steps == 0 ? 1 : 0));
    out_.number("id", sums.id);
    out_.text("kind", series_words[static_cast<std::size_t>(sums.about.kind)]);
    out_.text("name", shortened(sums.about.name));
    out_.number("runtime", sums.about.runtime);
    out_.flag("nested", sums.about.is_nested || sums.was_met_in_run);
    out_.number("start_ns", history.empty() ? 0 : words_.moment(history.front().start));
    out_.number("end_ns", history.empty() ? 0 : words_.moment(history.back().end));
    out_.number("joins", sums.joins);
    out_.number("leaves", sums.leaves);
    out_.number("evictions", sums.evictions);
    out_.open("totals", '{');
    figures(sums.totals);
    out_.close();
    list("stages", sums.stages.size(), [&](std::uint32_t at) {
      out_.text("name", words_.stage_name(sums, at));
      figures(sums.stages[at].figures);
    });
    list("nodes", sums.nodes.size(),
         [&](std::uint32_t at) { node(sums.about.nodes[at], sums.nodes[at]); });
    list("participants", sums.participants.size(),
         [&](std::uint32_t at) { participant(sums.participants[at]); });
    stragglers(sums);
    list("worst", sums.worst.size(), [&](std::uint32_t at) { step(sums.worst[at]); });
    const std::size_t rows = std::min(sums.participants.size(), account::most_in_history);
    list("history", history.size(), [&](std::uint32_t at) { bin(history[at], rows); });
  }

  void list(std::string_view key, std::size_t count, function_ref<void(std::uint32_t)> fill) {
    out_.open(key, '[');
    for (std::uint32_t at = 0; at < count; ++at) {
      out_.open("", '{');
      fill(at);
      out_.close();
    }
    out_.close();
  }

 private:
  void time(std::string_view key, ticks span) { out_.number(key, words_.nanoseconds(span)); }

  // The parts are rounded so that they still add up.
  void figures(const step_figures& sums) {
    const std::uint64_t duration = words_.nanoseconds(sums.duration);
    const std::uint64_t work = words_.nanoseconds(sums.work);
    const std::uint64_t with_other = words_.nanoseconds(sums.work + sums.other);
    out_.number("steps", sums.steps);
    out_.number("duration_ns", duration);
    out_.number("work_ns", work);
    time("balanced_ns", sums.balanced);
    out_.number("communication_ns", duration - with_other);
    out_.number("other_ns", with_other - work);
    out_.number("bytes", sums.bytes);
    out_.number("h_bytes", sums.most_bytes);
  }

  void node(const node_description& about, const account::node& sums) {
    out_.text("name", shortened(about.name));
    out_.text("kind", about.kind);
    out_.text("device", about.device);
    out_.number("stage", about.stage);
    out_.open("after", '[');
    for (const std::size_t earlier : about.after) out_.number("", earlier);
    out_.close();
    time("compute_ns", sums.compute);
    out_.number("bytes", sums.bytes);
  }

  void participant(const account::participant& sums) {
    out_.text("name", words_.name_of(sums.who));
    out_.text("kind", role_words[static_cast<std::size_t>(sums.who.kind)]);
    out_.number("steps", sums.steps);
    out_.number("missed", sums.missed);
    time("compute_ns", sums.compute);
    time("waiting_ns", sums.waiting);
    time("communication_ns", sums.communication);
    time("other_ns", sums.other);
    out_.number("sent_bytes", sums.sent);
    out_.number("received_bytes", sums.received);
  }

  void arrival(const last_arrival& last) {
    out_.number("participant", last.participant);
    optional_index(out_, "rank", last.rank);
    optional_index(out_, "node", last.node);
    time("cost_ns", last.cost);
    time("waited_ns", last.waited);
  }

  void stragglers(const account& sums) {
    std::vector<account::straggler> ranked;
    ranked.reserve(sums.stragglers.size());
    for (const auto& [key, each] : sums.stragglers) ranked.push_back(each);
    std::ranges::sort(ranked, std::greater(), [](const auto& each) { return each.sum.cost; });
    list("stragglers", ranked.size(), [&](std::uint32_t at) {
      arrival(ranked[at].sum);
      out_.number("times", ranked[at].times);
    });
  }

  void step(const step_summary& bad) {
    out_.number("step", bad.index);
    out_.number("superstep", bad.superstep);
    out_.number("stage", bad.stage);
    out_.number("start_ns", words_.moment(bad.start));
    figures(bad.figures);
    if (bad.last.participant == none) return;
    out_.open("last", '{');
    arrival(bad.last);
    out_.close();
  }

  void bin(const account::bin& steps, std::size_t rows) {
    out_.number("first_step", steps.first_step);
    out_.number("steps", steps.steps);
    out_.number("start_ns", words_.moment(steps.start));
    out_.number("end_ns", words_.moment(steps.end));
    time("duration_ns", steps.duration);
    out_.open("waiting_ns", '[');
    for (std::size_t at = 0; at < rows; ++at) {
      time("", at < steps.waiting.size() ? steps.waiting[at] : 0);
    }
    out_.close();
  }

  const wording& words_;
  json_writer& out_;
};

}  // namespace

wording::wording(const session& trace)
    : trace_(trace),
      tick_ns_(
          std::chrono::duration<double, std::nano>(trace.ended.time - trace.started.time).count() /
          static_cast<double>(std::max<ticks>(trace.ended.counted - trace.started.counted, 1))) {}

std::uint64_t wording::nanoseconds(ticks span) const noexcept {
  return static_cast<std::uint64_t>(
      std::llround(static_cast<double>(std::max<ticks>(span, 0)) * tick_ns_));
}

// A record that straddles the start of this trace may hold a number from the one before.
std::string_view wording::interned(std::uint32_t number) const {
  return number < trace_.names.size() ? std::string_view(trace_.names[number]) : "?";
}

std::string wording::name_of(party who) const {
  using role = party::role;
  if (who.kind == role::others) return "others";
  if (who.kind == role::device || who.kind == role::member) {
    return std::string(interned(who.number));
  }
  const std::string_view word =
      who.kind == role::index ? "participant" : role_words[static_cast<std::size_t>(who.kind)];
  return std::string(word) + ' ' + std::to_string(who.number);
}

std::string_view wording::stage_name(const account& series, std::uint32_t stage) const {
  if (series.about.stages.empty()) return interned(series.stages[stage].label);
  return shortened(series.about.stages[stage]);
}

void optional_index(json_writer& out, std::string_view key, std::uint32_t value) {
  if (value != none) out.number(key, value);
}

// The events come first, because some viewers stop at the first key that they do not know.
void write_trace(const session& trace, const support::draft_file& file) {
  const wording words(trace);
  json_writer out(file);
  out.open("", '{');
  out.open("traceEvents", '[');
  write_events(trace, words, out);
  out.close();

  out.open("lockstep", '{');
  out.number("version", trace_version);
  out.text("program", shortened(program_invocation_short_name));
  out.number("pid", static_cast<std::uint64_t>(getpid()));
  out.number("duration_ns", words.moment(trace.ended.counted));
  out.number("recording_ns", words.nanoseconds(trace.recording_time));
  out.number("dropped_steps", trace.detail.dropped_steps);
  out.number("dropped_marks", trace.detail.dropped_marks);
  out.number("unrecorded_steps", trace.unrecorded_steps);
  out.number("snapshots", trace.recovery.snapshots);
  out.number("snapshot_ns", words.nanoseconds(trace.recovery.paused));
  out.number("rollbacks", trace.recovery.rollbacks);
  summary_writer summary(words, out);
  summary.list("series", trace.accounts.size(),
               [&](std::uint32_t at) { summary.series(trace.accounts[at]); });
  out.close();
  out.close();
  out.flush();
}

}  // namespace lockstep::detail::tracing
