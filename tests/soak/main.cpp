// Plays random rounds under hostile conditions until time is up or one fails. docs/developing.md
// says what they cover.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <fstream>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <thread>

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>

#include <lockstep/tournament_barrier.hpp>

#include "cluster/child_process.hpp"
#include "soak/checks.hpp"
#include "soak/holdings.hpp"
#include "soak/peers.hpp"
#include "soak/scenarios.hpp"
#include "soak/supervisor.hpp"
#include "support/threads.hpp"

namespace lockstep::soak {
namespace {

constexpr const char* usage =
    "usage: soak [--minutes 20] [--seed N] [--rounds N] [--only SCENARIO] [--patience SECONDS]\n"
    "            [--plant DEFECT]\n"
    "scenarios: barriers members quorums supersteps ranks processes recovery\n"
    "defects: result silence hang crash heap mapping descriptor thread shm\n";

// In the order of `plant`.
constexpr std::array<std::string_view, 10> plant_names{
    "none", "result", "silence", "hang", "crash", "heap", "mapping", "descriptor", "thread", "shm"};

struct flags {
  double minutes = 20;
  double patience = 90;  // Lockstep reports a stall after 60 s, and says who is missing
  std::uint64_t seed = std::random_device()();
  std::uint64_t rounds = UINT64_MAX;
  std::optional<std::size_t> only;
  plant planted = plant::none;
};

template <class Number>
bool read_number(std::string_view text, Number& into) {
  const auto [stop, trouble] = std::from_chars(text.begin(), text.end(), into);
  return trouble == std::errc() && stop == text.end();
}

bool read_flag(std::string_view name, std::string_view value, flags& into) {
  if (name == "--minutes") return read_number(value, into.minutes) && into.minutes > 0;
  if (name == "--patience") return read_number(value, into.patience) && into.patience > 0;
  if (name == "--seed") return read_number(value, into.seed);
  if (name == "--rounds") return read_number(value, into.rounds) && into.rounds > 0;
  if (name == "--only") {
    into.only = std::ranges::find(scenarios, value, &scenario::name) - scenarios.begin();
    return into.only < scenarios.size();
  }
  const auto* const found = std::ranges::find(plant_names, value);
  into.planted = static_cast<plant>(found - plant_names.begin());
  return name == "--plant" && found != plant_names.end();
}

// A round's seed alone says which it is, so that one seed replays it.
std::size_t scenario_of(std::uint64_t seed) { return seed % scenarios.size(); }

void commit(plant defect) {
  static void* volatile lost = nullptr;
  if (defect == plant::hang) test::sleep_until_killed();
  if (defect == plant::crash) std::abort();
  if (defect == plant::heap) lost = new char[16 << 10];
  if (defect == plant::mapping)
    lost = mmap(nullptr, 4 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (defect == plant::descriptor) open("/dev/null", O_RDONLY);
  if (defect == plant::thread) std::thread(test::sleep_until_killed).detach();
  if (defect == plant::shm) std::ofstream("/dev/shm/" + shm_prefix() + "-planted") << lost;
}

void play_round(std::uint64_t seed, const cpu_set_t& all_cpus) {
  board().seed = seed;
  dice roll(seed);
  sched_setaffinity(0, sizeof all_cpus, &all_cpus);
  const std::vector<unsigned> cpus = test::own_cpus();
  const unsigned one_cpu = cpus[roll.below(cpus.size())];
  if (roll.one_in(5)) test::confine_to(one_cpu);
  try {
    scenarios[scenario_of(seed)].play(roll);
  } catch (const std::exception& thrown) {
    fail(std::string("wrong error: ") + thrown.what());
  }
  commit(board().planted);
}

void play_rounds(const flags& given) {
  // Otherwise the C library maps 64 MiB for each of many threads, which would hide a leak.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet
  cpu_set_t all_cpus{};
  sched_getaffinity(getppid(), sizeof all_cpus, &all_cpus);
  // What is made once for each process is made here, before the measure.
  test::on_threads(8, [](std::size_t) { runtime({.workers = 4}).for_each(100, [](range) {}); });
  const tournament_barrier with_a_tree(100);
  const holdings start = holdings::measure();
  std::fprintf(stderr, "soak: from seed %s; %s\n", std::to_string(given.seed).c_str(),
               start.describe().c_str());

  std::uint64_t played = 0;
  for (std::uint64_t seed = given.seed; played < given.rounds && !board().is_time_up; ++seed) {
    if (given.only && scenario_of(seed) != given.only) continue;
    play_round(seed, all_cpus);
    const holdings now = holdings::measure();
    now.expect_no_leak_since(start);
    if (++played % 1000 == 0) {
      std::fprintf(stderr, "soak: %s rounds; %s\n", std::to_string(played).c_str(),
                   now.describe().c_str());
    }
  }
  std::fprintf(stderr, "soak: passed %s rounds; %s\n", std::to_string(played).c_str(),
               holdings::measure().describe().c_str());
}

int run_soak(std::span<char*> words) {
  flags given;
  for (; !words.empty(); words = words.subspan(2)) {
    if (words.size() < 2 || !read_flag(words[0], words[1], given)) {
      std::fprintf(stderr, "soak: %s is unknown, or lacks a good value\n%s", words[0], usage);
      return 2;
    }
  }
  board().planted = given.planted;
  board().seed = given.seed;
  const supervision terms{.length = std::chrono::duration<double>(60 * given.minutes),
                          .patience = std::chrono::duration<double>(given.patience)};
  if (supervise(terms, [&] { play_rounds(given); })) return 0;
  const std::string seed = std::to_string(board().seed);
  std::fprintf(stderr, "soak: failed in a round of %s; replay it with --seed %s --rounds 1\n",
               std::string(scenarios[scenario_of(board().seed)].name).c_str(), seed.c_str());
  return 1;
}

}  // namespace
}  // namespace lockstep::soak

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an exception fails the test
  return lockstep::soak::run_soak({argv + 1, argv + argc});
}
