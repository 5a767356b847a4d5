// Process groups in shared memory: the file, and how its memory is used.

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <sys/mount.h>
#include <sys/resource.h>

#include "shared_groups.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

std::size_t memory_of(const std::string& name) {
  const auto status = open_file_of(name);
  if (!status) throw error("the group's file is not open");
  return static_cast<std::size_t>(status->st_blocks) * 512;
}

bool sums_right(process_group& group, std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  group.all_reduce(std::span(numbers), sum);
  int expected = 0;
  return std::ranges::all_of(
      numbers, [&](int total) { return total == expected++ * static_cast<int>(group.size()); });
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

}  // namespace
}  // namespace lockstep::test
