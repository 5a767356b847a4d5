#include <csignal>
#include <set>
#include <sstream>

#include <sys/resource.h>

#include "programs.hpp"
#include "recovery/checkpoint_file.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

struct with_folder {
  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& each : std::filesystem::directory_iterator(folder.path())) {
      if (each.path().extension() != ".lock") names.insert(each.path().filename());
    }
    return names;
  }

  std::string bytes_of(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(folder.path() / name, std::ios::binary).rdbuf();
    return bytes.str();
  }

  scratch_folder folder;
  recovery_options fresh{.folder = folder.path(), .every_steps = 4};
  recovery_options resumed{.folder = folder.path(), .resume = true, .every_steps = 4};
  const std::string of_8 = "checkpoint-0000000008.lsc";
  const std::string of_12 = "checkpoint-0000000012.lsc";
  const std::string of_16 = "checkpoint-0000000016.lsc";
};

/// Writes past the limit fail as they do on a full disk.
class file_size_limit {
 public:
  explicit file_size_limit(rlim_t bytes) : old_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit lower{bytes, old_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  file_size_limit(const file_size_limit&) = delete;
  file_size_limit& operator=(const file_size_limit&) = delete;
  ~file_size_limit() {
    setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, old_handler_);
  }

 private:
  rlimit old_{};
  void (*old_handler_)(int);
};

}  // namespace

TEST_CASE_METHOD(with_folder, "a stopped run resumes on any workers, to the same bits") {
  const auto run = GENERATE(&run_graph, &run_ranks);
  const std::size_t workers = GENERATE(1U, 5U);
  constexpr std::size_t cells = 40'003;
  std::atomic<bool> stop = false;
  resumed.stop = &stop;
  const auto ask = [&](std::uint64_t step) { stop = step == 7; };

  const ending first = run({.options = resumed, .cells = cells, .disturb = ask});
  CHECK(first.notices.empty());
  CHECK(first.outcome.stopped);
  CHECK(first.outcome.steps == 7);

  stop = false;
  std::uint64_t steps_made = 0;
  const ending second =
      run({.options = resumed, .workers = workers, .cells = cells, .disturb = [&](std::uint64_t) {
             ++steps_made;
           }});
  CHECK(second.hash == run({.cells = cells}).hash);
  CHECK(steps_made == 13);
  CHECK(second.outcome.steps == 20);
  CHECK_FALSE(second.outcome.stopped);
  CHECK(second.notices.at(0).what == recovery_notice::kind::resumed);
}

TEST_CASE_METHOD(with_folder, "the last few checkpoints are kept, and other files are let be") {
  folder.write("checkpoint-4.lsc", "not ours");
  folder.write("checkpoint.draft", "left by a killed run");
  run_graph({.options = fresh});
  CHECK(files() == std::set<std::string>{of_8, of_12, of_16, "checkpoint-4.lsc"});
}

TEST_CASE_METHOD(with_folder, "checkpoints fall due by time too") {
  run_graph({.options = {.folder = folder.path(), .every_seconds = 3600}});
  CHECK(files().empty());
  run_graph({.options = {.folder = folder.path(), .every_seconds = 1e-12}, .steps = 2});
  CHECK(files() == std::set<std::string>{"checkpoint-0000000001.lsc"});
}

TEST_CASE_METHOD(with_folder, "a resumed run rolls back to the checkpoint that it came from") {
  const auto run = GENERATE(&run_graph, &run_ranks);
  run({.options = fresh, .steps = 10});
  resumed.retries = 1;
  bool has_failed = false;
  const auto fail_once = [&](std::uint64_t step) {
    if (step == 11 && !std::exchange(has_failed, true)) throw error("a planted fault");
  };
  const ending end = run({.options = resumed, .disturb = fail_once});
  CHECK(end.notices.at(1).step == 8);
  CHECK(end.hash == run({}).hash);
}

TEST_CASE_METHOD(with_folder, "no change to a checkpoint's bytes or length goes unnoticed") {
  run_ranks({.options = fresh, .steps = 8, .cells = 2, .ranks = 1});
  const std::string good = bytes_of(of_8);
  const auto is_noticed = [&](const std::string& bytes) {
    std::filesystem::remove(folder.path() / "copy");
    try {
      detail::read_checkpoint(folder.write("copy", bytes));
      return false;
    } catch (const detail::damaged_checkpoint&) {
      return true;
    }
  };
  CHECK_FALSE(is_noticed(good));
  CHECK(is_noticed(good + '\0'));
  for (std::size_t at = 0; at < good.size(); ++at) {
    std::string changed = good;
    changed[at] = static_cast<char>(changed[at] ^ 1 << at % 7);
    if (!is_noticed(changed) || !is_noticed(good.substr(0, at))) FAIL("at byte " << at);
  }
}

TEST_CASE_METHOD(with_folder, "a damaged checkpoint is passed over, and that is said") {
  const ending undisturbed = run_graph({.options = fresh});
  folder.write(of_16, bytes_of(of_16).substr(0, 200));
  folder.write(of_12, bytes_of(of_8));

  SECTION("for the one before") {
    const ending end = run_graph({.options = resumed});
    CHECK(end.hash == undisturbed.hash);
    REQUIRE(end.notices.size() == 3);
    CHECK(end.notices[0].what == recovery_notice::kind::damaged);
    CHECK_THAT(end.notices[0].message, says(of_16 + "' is damaged (it is shorter"));
    CHECK(end.notices[2].step == 8);
    CHECK(files() == std::set{of_8, of_12, of_16, of_12 + ".damaged", of_16 + ".damaged"});
  }
  SECTION("but a run never starts afresh over them") {
    folder.write(of_8, "");
    CHECK_THROWS_WITH(run_graph({.options = resumed}), says("every checkpoint"));
    CHECK(files() == std::set{of_8, of_12, of_16});
  }
}

TEST_CASE_METHOD(with_folder, "a checkpoint of another run is refused, with what differs") {
  runtime rt({.workers = 2, .placement = placement::none});
  std::vector<float> input(300'000);
  std::array<int, 3> state{};
  const auto run = [&](const std::function<void(recovery&)>& describe, std::uint64_t steps = 9) {
    recovery guard(rt, resumed);
    guard.depends_on("input", input);
    guard.keep("first", state[0]);
    describe(guard);
    guard.run_until([] { return false; }, steps);
  };
  const auto with = [&](double rate, const char* name, std::size_t length) {
    return [=, &state](recovery& guard) {
      guard.depends_on("rate", rate);
      guard.keep(name, std::span(state).subspan(1, length));
    };
  };
  run(with(0.1, "rest", 2));
  const std::string before = bytes_of(of_8);

  state[0] = 5;
  CHECK_THROWS_WITH(run(with(0.25, "rest", 2)), says("run: rate is '0.1' there and '0.25' here."));
  CHECK_THROWS_WITH(run([](recovery&) {}), says("rate is '0.1' there and not set here"));
  CHECK_THROWS_WITH(run(with(0.1, "rest", 1)), says("\"rest\" has 8 bytes, not 4"));
  CHECK_THROWS_WITH(run(with(0.1, "other", 2)), says("\"other\" is missing"));
  CHECK_THROWS_WITH(run([](recovery& guard) { guard.depends_on("rate", 0.1); }),
                    says("\"rest\" is not kept"));
  CHECK(state[0] == 5);
  CHECK_THROWS_WITH(run(with(0.1, "rest", 2), 7), says("past this run's last"));
  input.back() = 1;
  CHECK_THROWS_WITH(run(with(0.1, "rest", 2)), says("input is '1200000 bytes with the checksum"));
  CHECK_THROWS_WITH(run([](recovery&) {}), says("input is") && !says("rate is"));
  CHECK(bytes_of(of_8) == before);
}

TEST_CASE_METHOD(with_folder, "two runs do not share a folder, at once or in turn") {
  runtime rt({.workers = 1, .placement = placement::none});
  {
    const recovery holder(rt, fresh);
    CHECK_THROWS_WITH(recovery(rt, resumed), says("another run is keeping its checkpoints"));
  }
  run_graph({.options = fresh});
  CHECK_THROWS_WITH(recovery(rt, fresh), says("checkpoints of an earlier run"));
  CHECK(files() == std::set{of_8, of_12, of_16});
  CHECK_THROWS_WITH(recovery(rt, {.folder = folder.path() / of_8}),
                    says("cannot keep checkpoints"));
}

TEST_CASE_METHOD(with_folder, "a full disk is an error that leaves the last checkpoint whole") {
  const auto run = GENERATE(&run_graph, &run_ranks);
  const std::uint64_t steps = GENERATE(13U, 20U);  // found at the end, and at a later cut
  resumed.checkpoints_kept = 1;
  resumed.retries = 2;
  run({.options = resumed, .steps = 10});
  const std::string good = bytes_of(of_8);

  std::string message;
  try {
    const file_size_limit full(good.size() / 2);
    run({.options = resumed, .steps = steps});
  } catch (const checkpoint_error& failure) {
    message = failure.what();
  }
  CHECK_THAT(message, says("cannot write") && says(of_12) && says("make room and resume"));
  CHECK(files() == std::set{of_8});
  CHECK(bytes_of(of_8) == good);
  CHECK(run({.options = resumed}).hash == run({}).hash);
}

TEST_CASE_METHOD(with_folder, "a version 1 checkpoint still resumes, and a later one is refused") {
  copy_file(std::filesystem::path(LOCKSTEP_RECOVERY_FILES) / "version1.lsc", folder.path() / of_8);
  const ending end = run_ranks({.options = resumed, .steps = 10, .cells = 4, .ranks = 2});
  CHECK(end.notices.at(0).step == 8);
  CHECK(end.hash == run_ranks({.steps = 10, .cells = 4, .ranks = 2}).hash);

  detail::checkpoint_header head{.version = 2, .step = 12};
  head.checksum = detail::checksum_of(std::as_bytes(std::span(&head, 1)).first(24));
  folder.write(of_12, {reinterpret_cast<const char*>(&head), sizeof head});
  CHECK_THROWS_WITH(run_ranks({.options = resumed}), says("a checkpoint of version 2"));
}
