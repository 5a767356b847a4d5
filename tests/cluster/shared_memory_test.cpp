// What is particular to process groups in shared memory: joining, the file, and dying.

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <lockstep/error.hpp>
#include <lockstep/process_group.hpp>

#include "child_process.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

using namespace lockstep;
using namespace lockstep::test;
using namespace std::chrono_literals;

namespace {

std::string unused_name() {
  static int made = 0;
  return "shared-memory-test-" + std::to_string(getpid()) + "-" + std::to_string(++made);
}

std::string file_of(const std::string& name) {
  return "/dev/shm/lockstep-" + std::to_string(geteuid()) + "-" + name;
}

bool has_file(const std::string& name) { return std::filesystem::exists(file_of(name)); }

/// The group's file, as the calling process has it open.
std::optional<struct stat> open_file_of(const std::string& name) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    const std::string target = std::filesystem::read_symlink(entry, gone);
    struct stat status = {};
    if (target == file_of(name) + " (deleted)" && stat(entry.path().c_str(), &status) == 0) {
      return status;
    }
  }
  return std::nullopt;
}

std::size_t memory_of(const std::string& name) {
  const auto status = open_file_of(name);
  if (!status) throw error("the group's file is not open");
  return static_cast<std::size_t>(status->st_blocks) * 512;
}

std::string named(std::size_t id, pid_t pid) {
  return "process " + std::to_string(id) + " (pid " + std::to_string(pid) + ")";
}

std::string count_heads(process_group& group) { return std::to_string(group.all_reduce(1, sum)); }

std::string join_and_count(const std::string& name, std::size_t id, std::size_t size,
                           const process_group_options& options = {}) {
  process_group group(name, id, size, options);
  return count_heads(group);
}

/// Posts to the latch once, when the process has sat down and waits for the others.
process_group_options announcing(const pipe_latch& seated) {
  return {.while_waiting = [&seated, is_first = true](auto) mutable {
    if (std::exchange(is_first, false)) seated.post();
  }};
}

/// A process that has begun to join, and is waiting.
class early_process {
 public:
  early_process(const std::string& name, std::size_t id, std::size_t size)
      : child([&] { return join_and_count(name, id, size, announcing(seated_)); }) {
    seated_.wait();
  }

 private:
  pipe_latch seated_;

 public:
  child_process child;
};

bool sums_right(process_group& group, std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  group.all_reduce(std::span(numbers), sum);
  int expected = 0;
  return std::ranges::all_of(
      numbers, [&](int total) { return total == expected++ * static_cast<int>(group.size()); });
}

constexpr const char* no_namespaces = "this system refuses namespaces";

/// Only for a child. An unprivileged one needs a user namespace as well.
bool enter_namespaces(int kinds) {
  if (unshare(kinds) == 0) return true;
  const std::string user = std::to_string(geteuid());
  const std::string group = std::to_string(getegid());
  return unshare(CLONE_NEWUSER | kinds) == 0 &&
         std::ofstream("/proc/self/setgroups") << "deny" << std::flush &&
         std::ofstream("/proc/self/uid_map") << user + " " + user + " 1" << std::flush &&
         std::ofstream("/proc/self/gid_map") << group + " " + group + " 1" << std::flush;
}

/// Runs `body` in a child that has a /dev/shm of its own.
std::string with_shm_of(const std::string& size, const std::function<std::string()>& body) {
  return child_process([&]() -> std::string {
           const bool is_mounted =
               enter_namespaces(CLONE_NEWNS) &&
               mount("none", "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
               mount("tmpfs", "/dev/shm", "tmpfs", 0, ("size=" + size).c_str()) == 0;
           return is_mounted ? body() : no_namespaces;
         })
      .result();
}

}  // namespace

TEST_CASE("a group's file is private, bounded, and unlinked once all have joined") {
  const std::string name = unused_name();
  const auto work = [&](std::size_t id) -> std::string {
    umask(0);
    const std::size_t threads = thread_count();
    process_group group(name, id, 3);
    if (has_file(name)) return "the file is still there";
    if ((open_file_of(name)->st_mode & 0777) != 0600) return "others may use the file";
    const std::size_t at_first = memory_of(name);
    if (!sums_right(group, 300'007)) return "wrong sums";
    if (memory_of(name) != at_first || at_first > 3 << 20) return "the file is too large";
    return thread_count() == threads ? "fine" : "it started a thread";
  };
  std::deque<child_process> all;
  for (std::size_t id = 0; id < 3; ++id) all.emplace_back([&] { return work(id); });
  for (child_process& each : all) CHECK(each.result() == "fine");
}

TEST_CASE("a name can be used again at once, and while its last group lives") {
  const std::string name = unused_name();
  const auto work = [&](std::size_t id) {
    process_group first(name, id, 3);
    std::string counts;
    for (int again = 0; again < 20; ++again) counts += join_and_count(name, id, 3);
    return counts + count_heads(first);
  };
  child_process one([&] { return work(1); });
  child_process two([&] { return work(2); });
  CHECK(work(0) == std::string(21, '3'));
  CHECK(one.result() == std::string(21, '3'));
  CHECK(two.result() == std::string(21, '3'));
  CHECK_FALSE(open_file_of(name));
}

TEST_CASE("threads and processes can be members of one group") {
  const std::string name = unused_name();
  child_process other([&] { return join_and_count(name, 3, 4); });
  std::vector<std::string> counts(3);
  on_threads(3, [&](std::size_t id) { counts[id] = join_and_count(name, id, 4); });
  CHECK(counts == std::vector<std::string>(3, "4"));
  CHECK(other.result() == "4");
}

TEST_CASE("bad arguments are refused before anything is made") {
  const std::string name = unused_name();
  for (const std::string& bad : {std::string(), std::string("a/b"), std::string("a\0b", 3),
                                 std::string("line\n"), std::string(201, 'x')}) {
    CHECK_THROWS_WITH(process_group(bad, 0, 1), says("name must have 1 to 200 bytes"));
  }
  CHECK_THROWS_WITH(process_group(name, 0, 0), says("1 to 1024 processes, not 0"));
  CHECK_THROWS_WITH(process_group(name, 0, 1025), says("1 to 1024 processes, not 1025"));
  CHECK_THROWS_WITH(process_group(name, 2, 2), says("ids 0 to 1, not 2"));
  CHECK_THROWS_WITH(process_group(name, 0, 2, {.join_timeout = 0s}), says("join_timeout"));
  CHECK_FALSE(has_file(name));
  CHECK(join_and_count(name + std::string(200 - name.size(), '.'), 0, 1) == "1");
}

TEST_CASE("a process that does not fit in fails those who wait as well") {
  const std::string name = unused_name();
  early_process first(name, 0, 3);
  std::string cause;
  SECTION("the same id") {
    cause = message_of([&] { join_and_count(name, 0, 3); });
    CHECK_THAT(cause,
               says("two processes have the id 0 (pids " + std::to_string(first.child.pid())));
  }
  SECTION("another size") {
    cause = message_of([&] { join_and_count(name, 1, 2); });
    CHECK_THAT(cause, says("gave the size 2, but those before it gave 3"));
  }
  SECTION("another version") {
    // Every version begins the file with its name.
    std::fstream(file_of(name), std::ios::in | std::ios::out) << "9.9.9" << '\0';
    cause = message_of([&] { join_and_count(name, 1, 3); });
    CHECK_THAT(cause, says("but those before it have 9.9.9"));
  }
  CHECK(first.child.result() == cause);
  CHECK_FALSE(has_file(name));
}

TEST_CASE("those who never join are named") {
  const std::string name = unused_name();
  early_process patient(name, 1, 5);
  std::vector<std::size_t> missing;
  const process_group_options options{
      .join_timeout = 100ms,
      .stall = {.timeout = 1us, .handler = [&](const stall& found) { missing = found.missing; }}};
  const std::string cause = message_of([&] { join_and_count(name, 3, 5, options); });
  CHECK_THAT(cause, says("ids 0, 2, 4 did not join within 0.1 s"));
  CHECK((missing.empty() || missing == std::vector<std::size_t>{0, 2, 4}));
  CHECK(patient.child.result() == cause);
  CHECK_FALSE(has_file(name));
}

TEST_CASE("a process that gives up joining, or is killed at it, is named") {
  const std::string name = unused_name();
  early_process patient(name, 0, 3);
  SECTION("gives up") {
    const process_group_options options{
        .while_waiting = [](auto) { throw std::logic_error("no"); }};
    CHECK_THROWS_AS(process_group(name, 1, 3, options), std::logic_error);
    CHECK_THAT(patient.child.result(), says(named(1, getpid()) + " gave up"));
  }
  SECTION("killed") {
    const early_process victim(name, 1, 3);
    victim.child.kill();
    CHECK_THAT(patient.child.result(), says(named(1, victim.child.pid()) + " died"));
  }
  CHECK_FALSE(has_file(name));
}

TEST_CASE("the next to join removes what a kill left, and nothing that is in use") {
  const std::string left = unused_name();
  const std::string in_use = unused_name();
  early_process waiting(in_use, 0, 2);
  early_process(left, 0, 5).child.kill();

  CHECK(join_and_count(GENERATE(true, false) ? left : unused_name(), 0, 1) == "1");
  CHECK_FALSE(has_file(left));
  CHECK(join_and_count(in_use, 1, 2) == "2");
  CHECK(waiting.child.result() == "2");
}

TEST_CASE("a file that others could use, or a link, is refused and left alone") {
  const std::string name = unused_name();
  SECTION("open to others") {
    std::ofstream(file_of(name)) << "theirs";
    chmod(file_of(name).c_str(), 0666);
  }
  SECTION("a link") { std::filesystem::create_symlink(file_of(unused_name()), file_of(name)); }
  CHECK_THROWS_WITH(process_group(name, 0, 1), says("is not a file that this user alone can use"));
  CHECK(std::filesystem::remove(file_of(name)));
}

TEST_CASE("too little shared memory is an error, and never a signal") {
  const std::string name = unused_name();
  const auto check = [](const std::string& result, const std::string& part) {
    if (result == no_namespaces) {
      WARN(result);
    } else {
      CHECK_THAT(result, says(part));
    }
  };
  const auto second_joins = [&] {
    early_process first(name, 0, 2);
    const std::string cause = message_of([&] { join_and_count(name, 1, 2); });
    return cause == first.child.result() && !has_file(name) ? cause : "they disagree";
  };
  const auto split_grows = [&] {
    on_threads(2, [&](std::size_t id) {
      process_group group(name, id, 2);
      process_group part = group.split(0);
      sums_right(part, 1 << 18);
    });
    return "there was room";
  };
  check(with_shm_of("4k", [&] { return join_and_count(name, 0, 1); }), "/dev/shm has no room");
  check(with_shm_of("1200k", second_joins), "/dev/shm has no room");
  check(with_shm_of("1900k", split_grows), "/dev/shm has no room");

  child_process limited([&] {
    const rlimit small{100'000, 100'000};
    setrlimit(RLIMIT_FSIZE, &small);
    return join_and_count(name, 0, 1);
  });
  CHECK_THAT(limited.result(), says("ulimit -f"));
  CHECK_FALSE(has_file(name));
}

TEST_CASE("a dead process is named, though it is a zombie whose child lives on") {
  const std::string name = unused_name();
  const pipe_latch ready;
  const pipe_latch test_ended;
  const child_process victim([&]() -> std::string {
    const process_group group(name, 1, 3);
    if (fork() == 0) {
      alarm(300);
      test_ended.wait();
      _exit(0);
    }
    ready.post();
    sleep_until_killed();
  });
  child_process witness([&] { return join_and_count(name, 2, 3); });
  process_group group(name, 0, 3);
  ready.wait();
  victim.kill();

  const std::string died = named(1, victim.pid()) + " died";
  CHECK_THAT(witness.result(), says(died));
  CHECK_THROWS_WITH(group.barrier(), says(died));
  CHECK_THROWS_WITH(group.barrier(), says(died));
  test_ended.post();
}

TEST_CASE("a death fails a split group that never waits for the dead") {
  const std::string name = unused_name();
  const child_process victim([&]() -> std::string {
    process_group group(name, 1, 2);
    const process_group alone = group.split(1);
    sleep_until_killed();
  });
  process_group group(name, 0, 2);
  process_group alone = group.split(0);
  victim.kill();
  std::string cause;
  eventually([&] { return !(cause = message_of([&] { alone.barrier(); })).empty(); });
  CHECK_THAT(cause, says(named(1, victim.pid()) + " died"));
}

// Both have the pid 1, which outside their namespaces is a process that lives on.
TEST_CASE("life and death are told apart across pid namespaces") {
  const std::string name = unused_name();
  const pipe_latch has_waited;
  const auto in_namespace = [](const std::function<std::string()>& body) {
    return enter_namespaces(CLONE_NEWPID) ? child_process(body).result() : no_namespaces;
  };
  if (child_process([&] { return in_namespace([] { return ""; }); }).result() == no_namespaces) {
    WARN(no_namespaces);
    return;
  }
  const auto die_late = [&]() -> std::string {
    process_group group(name, 1, 2);
    has_waited.wait();
    group.barrier();
    _exit(1);
  };
  const auto witness = [&] {
    bool has_joined = false;
    const auto after_some_roll_calls = [&](auto waited) {
      if (waited > 150ms && std::exchange(has_joined, false)) has_waited.post();
    };
    process_group group(name, 0, 2, {.while_waiting = after_some_roll_calls});
    has_joined = true;
    group.barrier();
    return "later, " + message_of([&] { group.barrier(); });
  };
  const child_process victim([&] { return in_namespace(die_late); });
  CHECK_THAT(child_process([&] { return in_namespace(witness); }).result(),
             says("later, process 1 (pid 1) died"));
}

TEST_CASE("a process that has left fails only those who wait for it") {
  const std::string name = unused_name();
  child_process leaver([&] { return std::to_string(process_group(name, 1, 2).split(1).size()); });
  const pid_t pid = leaver.pid();
  process_group group(name, 0, 2);
  process_group alone = group.split(0);
  CHECK(leaver.result() == "1");
  for (int call = 0; call < 1000; ++call) alone.barrier();
  CHECK_THROWS_WITH(group.barrier(), says(named(1, pid) + " left the group"));
}

TEST_CASE("different calls are described to all") {
  const std::string name = unused_name();
  child_process same([&] { return join_and_count(name, 1, 3); });
  child_process odd([&] {
    process_group(name, 2, 3).barrier();
    return "no error";
  });
  const pid_t pid = odd.pid();
  const std::string cause = message_of([&] { join_and_count(name, 0, 3); });
  CHECK_THAT(cause, says(named(0, getpid()) + " called all_reduce"));
  CHECK_THAT(cause, says(named(2, pid) + " called barrier"));
  CHECK(same.result() == cause);
  CHECK(odd.result() == cause);
}

TEST_CASE("the child of a fork holds nothing of its parent's group, and can join its own") {
  const std::string name = unused_name();
  child_process peer([&] { return join_and_count(name, 1, 2); });
  std::optional<process_group> group(std::in_place, name, 0, 2);
  child_process forked([&]() -> std::string {
    if (open_file_of(name)) return "it has the file open";
    const std::string refusal = message_of([&] { group->barrier(); });
    group->fail("the child's own trouble");
    group.reset();
    return refusal + ", then " + join_and_count(name, 0, 1);
  });
  CHECK_THAT(forked.result(), says("child of a fork") && says(", then 1"));
  CHECK(count_heads(*group) == "2");
  CHECK(peer.result() == "2");
}

TEST_CASE("processes agree on where messages lie, whichever way and however often they go") {
  const std::string name = unused_name();
  const std::size_t size = GENERATE(2U, 3U);
  std::vector<std::size_t> wrong(size);
  on_threads(size, [&](std::size_t id) {
    process_group whole(name, id, size);
    process_group group = whole.split(0);  // whose pages are reserved as they are needed
    std::minstd_rand plan(1);
    for (std::size_t turn = 0; turn < 120; ++turn) {
      const std::size_t count = 1 + plan() % (std::size_t{2} << plan() % 15);
      const std::size_t root = plan() % size;
      std::vector<std::size_t> all(count * size, turn * size + id);
      const std::span block = std::span(all).first(count);
      std::vector<std::size_t> expected = all;
      const auto kind = plan() % 4;
      if (kind == 0) {
        group.all_reduce(std::span(all), lockstep::max);
        std::ranges::fill(expected, turn * size + size - 1);
      } else if (kind == 1) {
        group.broadcast(block, root);
        std::fill_n(expected.begin(), count, turn * size + root);
      } else if (kind == 2) {
        group.all_to_all(std::span(all), std::span(all));
        for (std::size_t at = 0; at < all.size(); ++at) expected[at] = turn * size + at / count;
      } else {
        group.barrier();
      }
      wrong[id] += all == expected ? 0U : 1U;
    }
  });
  CHECK(wrong == std::vector<std::size_t>(size));
}

TEST_CASE("split groups use the memory of those that have gone") {
  const std::string name = unused_name();
  std::vector<std::size_t> wrong(3);
  std::size_t memory = 0;
  on_threads(3, [&](std::size_t id) {
    process_group group(name, id, 3);
    for (std::size_t turn = 0; turn < 100; ++turn) {
      process_group part = group.split(turn % 4 == id ? 1 : 0);
      wrong[id] += sums_right(part, 1 + turn) ? 0U : 1U;
    }
    if (id == 0) memory = memory_of(name);
  });
  CHECK(wrong == std::vector<std::size_t>(3));
  CHECK(memory < 4 << 20);
}

#ifndef LOCKSTEP_TEST_SANITIZED
TEST_CASE("too many groups at once is an error") {
  process_group group(unused_name(), 0, 1);
  std::vector<process_group> parts;
  const std::string cause = message_of([&] {
    while (parts.size() < 5000) parts.push_back(group.split(0));
  });
  CHECK_THAT(cause, says("at most 4096 groups"));
  CHECK(parts.size() == 4095);
}
#endif
