#include <array>
#include <vector>

#include <lockstep/lockstep.hpp>

#include "expect.hpp"

namespace user {
namespace {

using notice = lockstep::recovery_notice;

void own_loop(lockstep::runtime& rt, bool resume) {
  const std::atomic<bool> never = false;
  std::vector<notice> heard;
  lockstep::recovery guard(
      rt, lockstep::recovery_options{.folder = "checkpoints",
                                     .resume = resume,
                                     .checkpoints_kept = 2,
                                     .every_steps = 1,
                                     .every_seconds = 0,
                                     .retries = 1,
                                     .stop = &never,
                                     .on_notice = [&](const notice& one) { heard.push_back(one); },
                                     .across = nullptr});
  int count = 0;
  lockstep::kept_state& state = guard;
  state.keep(
      "count", [&](lockstep::state_writer& out) { out.put(count); },
      [&](lockstep::state_reader& in) { count = in.get<int>(); });
  guard.depends_on("text", "a");
  guard.depends_on("flag", true);
  guard.depends_on("whole", 1);
  guard.depends_on("real", 0.5);
  guard.depends_on("input", std::array{1, 2});
  guard.together([&] { expect(guard.options().retries == 1); });
  if (resume) {
    expect(guard.start() == 2 && count == 2 && heard.at(0).what == notice::kind::resumed);
    return;
  }

  expect(guard.start() == 0 && guard.is_due());
  ++count;
  expect(guard.cut());
  try {
    count = -1;
    throw std::runtime_error("fell over");
  } catch (const std::runtime_error&) {
    expect(guard.roll_back() == 1 && count == 1);
  }
  expect(heard.at(0).step == 1 && !heard[0].message.empty());
  expect(heard[0].what == notice::kind::rolled_back && heard[0].what != notice::kind::damaged);
  ++count;
  guard.request_stop();
  expect(!guard.cut() && guard.has_stopped() && guard.step() == 2);
  guard.finish();
}

void managed(lockstep::runtime& rt) {
  const lockstep::recovery_options options{.every_steps = 1, .retries = 1};
  int count = 0;
  lockstep::superstep step(rt);
  step.task("count", [&] { ++count; });
  lockstep::recovery of_graph(rt, options);
  of_graph.keep("count", count);
  const lockstep::recovery::outcome end =
      of_graph.run_until(step, [&] { return count == 3; }, 9, std::stop_token());
  expect(end.steps == 3 && end.converged && !end.stopped);
  expect(lockstep::recovery(rt, options).run_until([&] { return ++count == 5; }, 9).steps == 2);

  const auto body = [](lockstep::rank&, lockstep::rank_state& own) {
    expect(own.start() == 0 && own.cut());
  };
  expect(lockstep::recovery(rt, options).run(2, body, {}).steps == 1);
  expect(lockstep::recovery(rt, options).run(2, 1, body).converged);

  lockstep::recovery inside(rt, options);
  inside.start();
  rt.run(1, [&](lockstep::rank& self) { expect(inside.is_due(self) && inside.cut(self)); });
}

void streams() {
  lockstep::state_writer out;
  out.put(std::vector{1, 2});
  out.extend(1)[0] = std::byte{7};
  lockstep::state_reader in("state", out.bytes());
  std::vector<int> list;
  in.get(list);
  expect(list.size() == 2 && in.take(1)[0] == std::byte{7} && in.is_at_end());
  thrown_by<lockstep::checkpoint_error>([&] { in.refuse("is wrong"); });
  out.clear();
}

}  // namespace

void use_recovery() {
  lockstep::runtime rt;
  own_loop(rt, false);
  own_loop(rt, true);
  managed(rt);
  streams();
}

}  // namespace user
