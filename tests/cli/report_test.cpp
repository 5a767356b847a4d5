// The arithmetic and the words, on a trace with round figures.

#include "report_fixture.hpp"

namespace lockstep::test {
namespace {

/// The stored trace's ranks alone, in a run of 1 ms whose ten steps divide up as given.
std::string advice_on(int balanced, int imbalance, int communication, int h_bytes = 0,
                      const json& stragglers = json::array()) {
  json trace = stored_trace();
  json ranks = trace["lockstep"]["series"][1];
  ranks["totals"].update({{"duration_ns", 1000 * (balanced + imbalance + communication)},
                          {"work_ns", 1000 * (balanced + imbalance)},
                          {"balanced_ns", 1000 * balanced},
                          {"communication_ns", 1000 * communication},
                          {"other_ns", 0},
                          {"h_bytes", h_bytes}});
  ranks["stragglers"] = stragglers;
  trace["lockstep"]["series"] = json::array({ranks});
  return report_on(trace.dump(), {2, 0.25, 5000, 5000})["advice"];
}

json late_rank(int rank, int cost) {
  return {{"participant", rank / 2},
          {"rank", rank},
          {"times", 1},
          {"cost_ns", cost},
          {"waited_ns", cost}};
}

}  // namespace

TEST_CASE("a report's figures follow exactly from a trace of version 1") {
  const auto printed = shell().run("lockstep report --json --faster 20 --top 3 " +
                                   shell_word(stored_file("trace_version1.json")) + with_tuning());
  INFO(printed.err);
  REQUIRE(printed.status == 0);
  const json report = json::parse(printed.out);
  CHECK(report["split"] == json{{"compute_ns", 580'000},
                                {"imbalance_ns", 180'000},
                                {"communication_ns", 120'000},
                                {"other_ns", 20'000},
                                {"serial_ns", 100'000}});
  CHECK(report["bounds"]["perfect_balance"]["speedup"] == 1000.0 / 820);
  CHECK(report["bounds"]["free_communication"]["duration_ns"] == 880'000);
  CHECK(report["bounds"]["faster_communication"]["duration_ns"] == 980'000);
  CHECK(report["bounds"]["balance_and_free_communication"]["duration_ns"] == 700'000);

  REQUIRE(report["stragglers"].size() == 3);
  CHECK(report["stragglers"][0]["name"] == "node \"spread\", most on worker 1");
  CHECK(report["stragglers"][0]["cost_ns"] == 280'000);
  CHECK(report["stragglers"][0]["times"] == 2);
  CHECK(report["stragglers"][1]["name"] == "rank 3 on worker 1");
  CHECK(report["worst"][0]["lost_ns"] == 105'000);
  CHECK(report["worst"][1]["superstep"] == 7);

  CHECK(report["series"][0]["model"] == json{{"w_ns", 380'000},
                                             {"gh_ns", 50'000},
                                             {"l_ns", 1000},
                                             {"total_ns", 431'000},
                                             {"measured_ns", 480'000}});
  CHECK(report["series"][1]["model"]["l_ns"] == 2000);
  CHECK(report["series"][2]["counted"] == false);
  CHECK(report["notes"].empty());
}

TEST_CASE("a report in text measures g and l itself, and leaves a trace that is set alone") {
  const shell sh;
  sh.write("run.json", stored_trace().dump());
  const auto printed = sh.run("export LOCKSTEP_TRACE=run.json; lockstep report run.json");
  INFO(printed.err);
  CHECK_THAT(printed.out,
             says("made up ran for 1 ms.") && says("measured here") &&
                 says("    280 µs     28%         2    140 µs  node \"spread\"") &&
                 says("member \"scout\", in \"dynamic barrier\"") &&
                 says("    820 µs    1.22×  perfect balance") &&
                 says("The others wait for node \"spread\", most on worker 1, which costs 28% of "
                      "the run: give the loop a smaller grain"));
  CHECK(sh.read("run.json") == stored_trace().dump());
}

TEST_CASE("a barrier counts towards the whole only if it did not run beside something longer") {
  json trace = stored_trace();
  json& barrier = trace["lockstep"]["series"][2];
  barrier["nested"] = false;
  CHECK(report_on(trace.dump())["split"]["serial_ns"] == 100'000);
  barrier.update({{"start_ns", 900'000}, {"end_ns", 950'000}});
  CHECK(report_on(trace.dump())["split"]["serial_ns"] == 50'000);
}

TEST_CASE("a group's communication is the run's, if the group is on all of its workers") {
  json trace = stored_trace();
  json& all = trace["lockstep"]["series"];
  const auto set = [](json& series, const char* key, int time) {
    json& totals = series["totals"];
    totals["duration_ns"] = totals["duration_ns"].get<int>() - totals[key].get<int>() + time;
    totals[key] = time;
  };
  set(all[1], "other_ns", 30'000);
  const json before = report_on(trace.dump())["split"];
  const auto moved = [&] {
    const json after = report_on(trace.dump())["split"];
    const int gain = after["communication_ns"].get<int>() - before["communication_ns"].get<int>();
    CHECK(before["other_ns"].get<int>() - after["other_ns"].get<int>() == gain);
    return gain;
  };
  all.push_back(json(all[1]));
  all.back().update({{"id", 9}, {"nested", true}});
  set(all.back(), "communication_ns", 20'000);
  CHECK(moved() == 20'000);
  set(all.back(), "communication_ns", 50'000);
  CHECK(moved() == 30'000);
  all[1]["participants"].push_back(json(all[1]["participants"][0]));
  CHECK(moved() == 0);
}

TEST_CASE("the advice is about the largest loss") {
  CHECK_THAT(advice_on(970, 10, 10), says("compute is 97% of the run"));
  CHECK_THAT(advice_on(300, 100, 100), says("50% of the run is outside any superstep"));
  CHECK_THAT(advice_on(700, 0, 300), says("a step computes for only 70 µs"));
  CHECK_THAT(advice_on(700, 0, 300, 1'000'000), says("moving 39.1 KiB a step: send less"));
  CHECK_THAT(advice_on(100, 0, 900), says("far more than g and l explain"));
  CHECK_THAT(
      advice_on(800, 200, 0, 0, {late_rank(2, 390'000), late_rank(0, 10'000)}),
      says("wait for rank 2 on worker 1, which costs 39% of the run: move some of its work"));
  CHECK_THAT(advice_on(800, 200, 0, 0, {late_rank(2, 210'000), late_rank(0, 190'000)}),
             says("costs 20% of the run, with no single straggler"));

  json hidden = stored_trace();
  hidden["lockstep"]["series"][0]["stragglers"].clear();
  hidden["lockstep"]["series"][0]["nodes"][0]["kind"] = "task";
  CHECK_THAT(report_on(hidden.dump())["advice"], says("beside node \"spread\": split that task"));

  json idle = stored_trace();
  idle["lockstep"]["series"].clear();
  CHECK_THAT(report_on(idle.dump())["advice"], says("no supersteps"));
}

TEST_CASE("a report notes a failure, missing steps and a model for other workers") {
  json trace = stored_trace();
  trace["lockstep"]["unrecorded_steps"] = 1200;
  trace["traceEvents"].back().update({{"name", "failure"}, {"args", {{"text", "rank 2 threw"}}}});
  CHECK_THAT(report_on(trace.dump(), {.workers = 64})["notes"].dump(),
             says("failed after 500 µs, and is not counted: rank 2 threw") && says("1,200 steps") &&
                 says("for 64 workers, but the run had 2"));
}

TEST_CASE("a report tells of rollbacks, and blames snapshots rather than serial code") {
  json trace = stored_trace();
  trace["lockstep"].update({{"snapshots", 3}, {"snapshot_ns", 1000}, {"rollbacks", 1}});
  const json report = report_on(trace.dump());
  CHECK_THAT(report["notes"].dump(), says("1 rollback,") && says("1 µs to take 3 snapshots"));
  CHECK_THAT(report["advice"], !says("Snapshots"));
  trace["lockstep"].update({{"duration_ns", 10'000'000}, {"snapshot_ns", 8'000'000}});
  CHECK_THAT(report_on(trace.dump())["advice"], says("Snapshots pause the run for 80%"));
}

TEST_CASE("control characters in names do not reach the terminal") {
  const shell sh;
  sh.write("run.json", trace_naming_everything("a\x1b[2Jb\xC2\x9B"
                                               "c\nd\xE2\x80\xA8"
                                               "é")
                           .dump());
  const auto printed = sh.run("lockstep report - <run.json" + with_tuning());
  CHECK_THAT(printed.out, says("node \"a [2Jb c d é\"") && !says("\x1b") && !says("\xC2\x9B"));
}

TEST_CASE("report refuses wrong usage, and leaves old files whole") {
  const shell sh;
  sh.write("cut.json", stored_trace().dump().substr(0, 1000));
  sh.write("old.html", "old");
  CHECK(sh.run("lockstep report").status == 2);
  CHECK_THAT(sh.run("lockstep report cut.json --html ./cut.json").err, says("would overwrite"));
  CHECK_THAT(sh.run("lockstep report absent").err, says("absent: cannot read the trace: No such"));
  CHECK_THAT(sh.run("lockstep report .").err, says("cannot read the trace: Is a directory"));
  CHECK(sh.run("lockstep report cut.json --html old.html").status == 1);
  CHECK(sh.read("old.html") == "old");
}

}  // namespace lockstep::test
