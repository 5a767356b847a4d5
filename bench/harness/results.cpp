#include "harness/results.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lockstep::bench {
namespace {

constexpr int json_version = 1;
constexpr std::array distance_names{"siblings", "near", "far", "moving"};
constexpr std::array steady_distances{distance::near, distance::far, distance::siblings};

const char* name_of(distance cores) { return distance_names.at(static_cast<std::size_t>(cores)); }

// Over the rounds at one distance, or over all.
template <class Value>
std::optional<double> median(const results& race, std::optional<distance> cores, Value value_of) {
  std::vector<double> values;
  for (const round& each : race.rounds) {
    if (!cores || each.cores == *cores) values.push_back(value_of(each));
  }
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::size_t rival_of(const results& race, std::size_t index) {
  const std::string& name = race.contenders[index].against;
  if (name.empty()) return 0;
  const auto found = std::ranges::find(race.contenders, name, &contender::name);
  if (found == race.contenders.end()) throw std::logic_error("no contender is named " + name);
  return static_cast<std::size_t>(found - race.contenders.begin());
}

double cost(const results& race, std::size_t index) {
  return median(race, {}, [&](const round& each) { return each.costs[index]; }).value_or(0);
}

std::optional<double> ratio(const results& race, std::size_t index, std::optional<distance> cores) {
  const std::size_t rival = rival_of(race, index);
  if (rival == index) return std::nullopt;
  return median(race, cores, [&](const round& r) { return r.costs[index] / r.costs[rival]; });
}

double iteration(const results& race, std::size_t index) {
  return median(race, {}, [&](const round& each) { return each.iterations[index]; }).value_or(0);
}

std::optional<double> iteration_ratio(const results& race, std::size_t index) {
  const std::size_t rival = rival_of(race, index);
  if (rival == index || iteration(race, rival) == 0) return std::nullopt;
  return median(race, {},
                [&](const round& r) { return r.iterations[index] / r.iterations[rival]; });
}

bool has_iterations(const results& race) { return iteration(race, 0) > 0; }

std::string show(double value, unit kind) {
  if (kind == unit::bytes) return fmt::format("{:.0f} MiB", value / (1 << 20));
  if (value < 1e-6) return fmt::format("{:.1f} ns", value * 1e9);
  if (value < 1e-3) return fmt::format("{:.2f} us", value * 1e6);
  return value < 1 ? fmt::format("{:.2f} ms", value * 1e3) : fmt::format("{:.2f} s ", value);
}

std::string show(std::optional<double> times) { return times ? fmt::format("{:.2f}", *times) : ""; }

std::string verdict(const results& race, std::size_t index) {
  const contender& each = race.contenders[index];
  if (!each.target || rival_of(race, index) == index) return "";
  const bool near = each.target_needs_near_cores;
  const auto judged = ratio(race, index, near ? std::optional(distance::near) : std::nullopt);
  const char* outcome = "no such rounds";
  if (judged) outcome = *judged >= *each.target ? "met" : "MISSED";
  return fmt::format("  target {:.2f}{}: {}", *each.target, near ? " when near" : "", outcome);
}

void print_race(const results& race) {
  const double trip = median(race, {}, [](const round& r) { return r.round_trip; }).value_or(0);
  fmt::print("\n{} ({} rounds, round trip {})\n  {:<36}{:>11}{:>8}", race.race, race.rounds.size(),
             show(trip, unit::seconds), "", "median", "ratio");
  for (const distance cores : steady_distances) {
    const auto count = std::ranges::count(race.rounds, cores, &round::cores);
    fmt::print("{:>14}", fmt::format("{} ({})", name_of(cores), count));
  }
  if (has_iterations(race)) fmt::print("{:>12}{:>8}", "iteration", "ratio");
  fmt::print("\n");

  for (std::size_t index = 0; index < race.contenders.size(); ++index) {
    const contender& each = race.contenders[index];
    const auto overall = ratio(race, index, {});
    std::string line = fmt::format("  {:<36}{:>11}{:>8}", each.name,
                                   show(cost(race, index), race.unit), show(overall));
    for (const distance cores : steady_distances) {
      line += fmt::format("{:>14}", show(ratio(race, index, cores)));
    }
    if (has_iterations(race)) {
      line += fmt::format("{:>12}{:>8}", show(iteration(race, index), race.unit),
                          show(iteration_ratio(race, index)));
    }
    if (!each.against.empty()) line += "  against " + each.against;
    line += verdict(race, index);
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

nlohmann::json json_of(const results& race) {
  nlohmann::json contenders;
  for (std::size_t index = 0; index < race.contenders.size(); ++index) {
    nlohmann::json each{{"name", race.contenders[index].name}, {"median", cost(race, index)}};
    if (const auto overall = ratio(race, index, {})) {
      each["against"] = race.contenders[rival_of(race, index)].name;
      each["ratio"] = *overall;
    }
    if (const auto target = race.contenders[index].target) each["target"] = *target;
    if (race.contenders[index].target_needs_near_cores) each["target_cores"] = "near";
    if (has_iterations(race)) each["iteration"] = iteration(race, index);
    contenders.push_back(each);
  }
  nlohmann::json rounds;
  for (const round& each : race.rounds) {
    rounds.push_back(
        {{"costs", each.costs}, {"round_trip", each.round_trip}, {"cores", name_of(each.cores)}});
    if (has_iterations(race)) rounds.back()["iterations"] = each.iterations;
  }
  return {{"name", race.race},
          {"unit", race.unit == unit::seconds ? "seconds" : "bytes"},
          {"contenders", contenders},
          {"rounds", rounds}};
}

}  // namespace

void print_table(const std::vector<results>& races) {
  fmt::print(
      "\nA ratio is a contender's cost over the first one's, as the median over rounds: above 1, "
      "the first is better.\nThe columns near, far and siblings take only the rounds in which the "
      "two first cores "
      "were that far apart.\n");
  for (const results& race : races) print_race(race);
}

void write_json(const std::vector<results>& races, const std::string& file) {
  nlohmann::json all{{"version", json_version}, {"cores", usable_cores().size()}};
  for (const results& race : races) all["races"].push_back(json_of(race));
  std::ofstream out(file);
  out << all.dump(1) << '\n' << std::flush;
  if (!out) throw std::runtime_error("cannot write " + file);
}

}  // namespace lockstep::bench
