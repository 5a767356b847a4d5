// Races programs against themselves under a trace, and a planted delay against the trace's figure
// for it. The barrier benchmark has the race for tracing that is off.

#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <lockstep/lockstep.hpp>

#include "harness/busy_work.hpp"
#include "harness/cores.hpp"
#include "harness/race.hpp"

namespace lockstep::bench {
namespace {

constexpr int steps = 5000;

/// In each step every core is busy for `work`, and the last one for `delay` more.
struct load {
  std::uint64_t work = 0;
  double delay = 0;

  void bear(std::size_t index, std::size_t count, std::size_t parts = 1) const {
    busy_work(work / parts);
    if (delay == 0 || index + 1 != count) return;
    const auto until = std::chrono::steady_clock::now() + std::chrono::duration<double>(delay);
    while (std::chrono::steady_clock::now() < until) continue;
  }
};

/// Gives the time for all the steps.
using program = std::function<double(const load&)>;

program graph_of(std::size_t loops) {
  return [loops](const load& each) {
    runtime rt;
    superstep graph(rt);
    const std::size_t chunks = 16 * rt.workers();
    const auto body = [&](range own) { each.bear(own.start(), chunks, 16 * loops); };
    node last = graph.for_each("first", chunks, body, {.grain = 1});
    for (std::size_t more = 1; more < loops; ++more) {
      last = graph.for_each("next", chunks, body, {.grain = 1}).after(last);
    }
    return seconds_for([&] { graph.run_until([] { return false; }, steps); });
  };
}

program ranks_of(std::size_t per_worker, bool sends_mail) {
  return [=](const load& each) {
    runtime rt;
    return seconds_for([&] {
      rt.run(per_worker * rt.workers(), [&](rank& self) {
        std::optional<mailbox<int>> mail;
        if (sends_mail) mail.emplace(self);
        for (int step = 0; step < steps; ++step) {
          each.bear(self.id(), self.size(), per_worker);
          if (mail) mail->send((self.id() + 1) % self.size(), step);
          self.sync();
        }
      });
    });
  };
}

double on_threads(const load& each, const std::function<void(std::size_t)>& cross) {
  const std::size_t threads = usable_cores().size();
  double seconds = 0;
  on_pinned_threads(threads, [&](std::size_t index) {
    cross(index);
    const double time = seconds_for([&] {
      for (int step = 0; step < steps; ++step) {
        each.bear(index, threads);
        cross(index);
      }
    });
    if (index == 0) seconds = time;
  });
  return seconds;
}

double with_barrier(const load& each) {
  sense_barrier gate(usable_cores().size());
  return on_threads(each, [&](std::size_t index) { gate.arrive_and_wait(index); });
}

double with_dynamic_barrier(const load& each) {
  dynamic_barrier gate;
  std::vector<dynamic_barrier::member> members;
  while (members.size() < usable_cores().size()) {
    members.push_back(gate.join("member " + std::to_string(members.size())));
  }
  return on_threads(each, [&](std::size_t index) { members[index].arrive_and_wait(); });
}

struct traced_run {
  double seconds;
  nlohmann::json series;
};

// Starting the trace and writing it are not timed. Their costs do not grow with the run.
traced_run under_trace(const program& run, const load& each) {
  const auto file = std::filesystem::temp_directory_path() /
                    ("lockstep-bench-" + std::to_string(getpid()) + ".json");
  trace recording(file);
  const double seconds = run(each);
  recording.finish();
  std::string text(std::filesystem::file_size(file), '\0');
  std::ifstream(file).read(text.data(), std::ssize(text));
  std::filesystem::remove(file);
  const auto summary = nlohmann::json::parse('{' + text.substr(text.rfind("\"lockstep\":{")));
  nlohmann::json series = summary.at("lockstep").at("series").at(0);
  if (series["totals"]["steps"] < steps) throw std::runtime_error("the trace lost steps");
  return {seconds, std::move(series)};
}

race overhead(const std::string& name, const program& run, double seconds) {
  return {name + (seconds > 0 ? ", 20 us" : ", empty"),
          [=] {
            const load each{.work = steps_for(seconds)};
            return std::vector<contender>{
                {"traced", [=] { return under_trace(run, each).seconds / steps; }},
                {"untraced", [=] { return run(each) / steps; }, "",
                 seconds > 0 ? std::optional(1 / 1.02) : std::nullopt}};
          },
          seconds > 0 ? 31 : 15};
}

race straggler(const std::string& name, const program& run, const std::string& key) {
  const auto cost = [=](const load& each) {
    const nlohmann::json series = under_trace(run, each).series;
    const nlohmann::json& worst = series.at("stragglers").at(0);
    const nlohmann::json& blamed =
        series["participants"].at(worst.at("participant").get<unsigned>());
    const std::string who = key == "rank" ? worst.at("rank").dump() : blamed.at("name").dump();
    const std::size_t last = (key == "rank" ? 4 : 1) * usable_cores().size() - 1;
    if (who.find(std::to_string(last)) == std::string::npos) {
      throw std::runtime_error("the trace blamed " + who);
    }
    return worst.at("cost_ns").get<double>() * 1e-9 / steps;
  };
  return {name + ", a straggler",
          [=] {
            const load each{.work = steps_for(20e-6), .delay = 50e-6};
            return std::vector<contender>{{"cost in the trace", [=] { return cost(each); }},
                                          {"delay planted", [=] { return each.delay; }}};
          },
          5};
}

std::vector<race> races() {
  std::vector<race> all;
  for (const double seconds : {20e-6, 0.0}) {
    all.push_back(overhead("graph of one loop", graph_of(1), seconds));
    all.push_back(overhead("graph of two loops", graph_of(2), seconds));
    all.push_back(overhead("ranks", ranks_of(1, false), seconds));
    all.push_back(overhead("ranks with mail", ranks_of(1, true), seconds));
    all.push_back(overhead("four ranks a worker", ranks_of(4, false), seconds));
    all.push_back(overhead("sense_barrier", with_barrier, seconds));
    all.push_back(overhead("dynamic_barrier", with_dynamic_barrier, seconds));
  }
  all.push_back(straggler("graph of one loop", graph_of(1), "name"));
  all.push_back(straggler("four ranks a worker", ranks_of(4, false), "rank"));
  all.push_back(straggler("dynamic_barrier", with_dynamic_barrier, "name"));
  return all;
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  using namespace lockstep::bench;
  return run_races("Time for one superstep, with and without a trace.", argc, argv, races);
}
