// Process groups in shared memory: joining, and what it refuses and reclaims.

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "shared_groups.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using namespace std::chrono_literals;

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

}  // namespace
}  // namespace lockstep::test
