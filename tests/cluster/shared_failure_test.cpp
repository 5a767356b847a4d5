// Process groups in shared memory: dying, leaving, differing and forking.

#include <optional>
#include <string>

#include "shared_groups.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using namespace std::chrono_literals;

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

}  // namespace
}  // namespace lockstep::test
