#include <array>
#include <cerrno>
#include <set>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <lockstep/lockstep.hpp>

#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using masks = std::vector<std::vector<unsigned>>;

masks masks_in(runtime& rt) {
  masks found(rt.workers());
  rt.run([&](rank& self) { found[self.id()] = own_cpus(); });
  return found;
}

// Runs `check` in a forked child, and says whether it held there.
bool holds_in_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    bool held = false;
    message_of([&] { held = check(); });
    _exit(held ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

// As some containers do. It binds the calling thread and the threads that it starts.
bool forbid_pinning() {
  std::array<sock_filter, 4> program{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_sched_setaffinity},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog filter{program.size(), program.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

}  // namespace

TEST_CASE("each worker is pinned to its CPU, and the caller gets its mask back") {
  const auto before = own_cpus();
  runtime rt;
  CHECK_FALSE(rt.unpinned_reason());
  const masks found = masks_in(rt);
  for (std::size_t worker = 0; worker < rt.workers(); ++worker) {
    CHECK(found[worker] == std::vector{rt.layout().cpus()[worker].id});
  }
  CHECK(std::set(found.begin(), found.end()).size() == rt.workers());
  CHECK(own_cpus() == before);

  CHECK(rt.reduce(1, 0, max, [](range) { return own_cpus().size(); }) == 1);
  CHECK_THROWS(rt.for_each(9, [](range) { throw error("mine"); }));
  for (int call = 0; call < 100; ++call) rt.for_each(9, [](range) {});
  CHECK(own_cpus() == before);
}

TEST_CASE("workers stay inside the inherited mask") {
  const unsigned only = own_cpus().back();
  std::vector<masks> found;
  on_threads(1, [&](std::size_t) {
    confine_to(only);
    for (const std::size_t workers : {0U, 3U}) {
      runtime rt({.workers = workers});
      found.push_back(masks_in(rt));
    }
  });
  CHECK(found == std::vector{masks(1, {only}), masks(3, {only})});
}

TEST_CASE("options choose the CPUs, or leave threads unpinned and say why") {
  const auto all = own_cpus();
  runtime chosen({.cpus = {all.back()}});
  CHECK(masks_in(chosen) == masks{{all.back()}});
  CHECK_THROWS_WITH(runtime({.cpus = {all.back() + 1}}), says("is not usable"));

  runtime free_caller({.pin_caller = false});
  CHECK(masks_in(free_caller).front() == all);

  const auto [options, reason] = GENERATE_COPY(table<runtime_options, std::string>(
      {{{.workers = 2, .placement = placement::none}, "placement"},
       {{.workers = all.size() + 1}, "more workers"},
       {{.workers = 2, .topology = big_server()}, "not this machine"}}));
  runtime rt(options);
  CHECK_THAT(rt.unpinned_reason().value_or(""), says(reason));
  CHECK(masks_in(rt) == masks(rt.workers(), all));
}

TEST_CASE("a runtime made on a pinned worker sees the whole inherited mask") {
  runtime outer;
  std::vector<std::size_t> inner_workers(outer.workers());
  outer.run([&](rank& self) { inner_workers[self.id()] = runtime().workers(); });
  CHECK(inner_workers == std::vector(outer.workers(), outer.workers()));
}

TEST_CASE("when pinning is refused, the runtime works and says so") {
  bool is_forbidden = false;
  std::optional<std::string> reason;
  std::size_t total = 0;
  on_threads(1, [&](std::size_t) {
    is_forbidden = forbid_pinning();
    runtime rt;
    reason = rt.unpinned_reason();
    total = rt.reduce(1000, 0, sum, [](range r) { return r.size(); });
  });
  CHECK(total == 1000);
  if (!is_forbidden) WARN("seccomp is not available, so pinning was not refused");
  CHECK(reason.value_or("").starts_with("the system refused") == is_forbidden);
}

// Other jobs on this machine hold claims too, so this adds runtimes until one has to move on.
TEST_CASE("small jobs do not all pin to the first core, in one process or in several") {
  if (own_cpus().size() < 2) {
    WARN("one CPU leaves no choice");
    return;
  }
  const auto cpu_of = [](const runtime& rt) { return rt.layout().cpus()[0].id; };
  const auto spread_from = [&](unsigned taken) {
    std::vector<std::unique_ptr<runtime>> jobs;
    while (jobs.size() < 7) {
      if (cpu_of(*jobs.emplace_back(new runtime({.workers = 1}))) != taken) return true;
    }
    return false;
  };
  const runtime first({.workers = 1});
  CHECK(spread_from(cpu_of(first)));
  CHECK(holds_in_child([&] { return cpu_of(runtime({.workers = 1})) != cpu_of(first); }));
}

TEST_CASE("after fork the child is told, and can make a runtime of its own") {
  auto rt = std::make_unique<runtime>(runtime_options{.workers = 2});
  auto step = std::make_unique<superstep>(*rt);
  step->task("a", [] {});
  step->task("b", [] {});
  step->run();
  CHECK(holds_in_child([&] {
    const auto is_told = [](const std::function<void()>& call) {
      return message_of(call).find("fork()") != std::string::npos;
    };
    const bool told = is_told([&] { step->run(); }) && is_told([&] { rt->run([](rank&) {}); }) &&
                      is_told([&] { rt->for_each(9, [](range) {}); });
    step.reset();
    rt.reset();
    return told && runtime({.workers = 2}).reduce(9, 0, sum, [](range r) { return r.size(); }) == 9;
  }));
  CHECK_NOTHROW(step->run());
}

}  // namespace lockstep::test
