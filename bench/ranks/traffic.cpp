#include <array>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <vector>

#include <lockstep/lockstep.hpp>

#include "harness/openmp_team.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

constexpr std::size_t batch = 8192;  // messages from each rank to each rank in a superstep
constexpr std::size_t supersteps = 100;

// Two ranks each make `exchange(step)` return the sum of all that they received. Returns the time
// for each message.
template <class MakeExchange>
double per_message(const MakeExchange& make_exchange) {
  runtime rt({.workers = 2});
  double seconds = 0;
  rt.run([&](rank& self) {
    make_exchange(self, [&](const auto& exchange) {
      const auto checked = [&](std::size_t step) {
        if (exchange(step) != batch * (batch - 1) + 2 * batch * step)
          throw std::runtime_error("a message was lost");
      };
      for (std::size_t step = 0; step < 2; ++step) checked(step);
      const double time = seconds_for([&] {
        for (std::size_t step = 0; step < supersteps; ++step) checked(step);
      });
      if (self.id() == 0) seconds = time;
    });
  });
  return seconds / (supersteps * 4 * batch);
}

double with_mailboxes() {
  return per_message([](rank& self, const auto& time) {
    mailbox<std::uint64_t> mail(self);
    time([&](std::size_t step) {
      for (std::size_t i = 0; i < batch; ++i) {
        for (std::size_t to = 0; to < 2; ++to) mail.send(to, i + step);
      }
      self.sync();
      return std::accumulate(mail.begin(), mail.end(), std::uint64_t{0});
    });
  });
}

double with_memcpy() {
  std::vector inboxes(4, std::vector<std::uint64_t>(2 * batch));  // two for each rank, used in turn
  return per_message([&](rank& self, const auto& time) {
    std::vector<std::uint64_t> outgoing(batch);
    time([&](std::size_t step) {
      std::iota(outgoing.begin(), outgoing.end(), step);
      for (std::size_t to = 0; to < 2; ++to) {
        std::memcpy(&inboxes[step % 2 * 2 + to][self.id() * batch], outgoing.data(), batch * 8);
      }
      self.sync();
      const auto& own = inboxes[step % 2 * 2 + self.id()];
      return std::accumulate(own.begin(), own.end(), std::uint64_t{0});
    });
  });
}

constexpr std::size_t side = 128;
constexpr std::size_t width = side + 2;
constexpr int heat_steps = 500;

// `now` and `next` point at the row above the first to compute.
[[gnu::noinline]] void relax(const double* __restrict now, double* __restrict next,
                             std::size_t rows) {
  for (std::size_t row = 1; row <= rows; ++row) {
    for (std::size_t i = row * width + 1; i <= row * width + side; ++i) {
      next[i] =
          now[i] + 0.2 * (now[i - 1] + now[i + 1] + now[i - width] + now[i + width] - 4 * now[i]);
    }
  }
}

void warm(double* grid, std::size_t rows) {
  for (std::size_t row = 1; row <= rows; ++row) std::fill_n(grid + row * width + 1, side, 1.0);
}

// The first point of each row, which is the first to cool.
void check_column(const double* grid, range rows) {
  static const std::vector<double> expected = [] {
    std::vector<double> now(width * width), next = now;
    warm(now.data(), side);
    for (int step = 0; step < heat_steps; ++step, now.swap(next))
      relax(now.data(), next.data(), side);
    return now;
  }();
  for (const std::size_t row : rows) {
    if (grid[(row - rows.start() + 1) * width + 1] != expected[(row + 1) * width + 1]) {
      throw std::runtime_error("the heat equation went wrong");
    }
  }
}

// One region on a shared grid, in which `meet` is the barrier.
class shared_grid {
 public:
  shared_grid() { warm(grids_[0].data(), side); }

  template <class Meet>
  void run(range rows, const Meet& meet) {
    double* now = &grids_[0][rows.start() * width];
    double* next = &grids_[1][rows.start() * width];
    meet();
    const double time = seconds_for([&] {
      for (int step = 0; step < heat_steps; ++step, std::swap(now, next)) {
        relax(now, next, rows.size());
        meet();
      }
    });
    if (rows.start() == 0 && !rows.empty()) seconds_ = time;
  }

  double seconds_per_step() const {
    check_column(grids_[heat_steps % 2].data(), {0, side});
    return seconds_ / heat_steps;
  }

 private:
  std::vector<std::vector<double>> grids_{2, std::vector<double>(width* width)};
  double seconds_ = 0;
};

double heat_with_sync() {
  shared_grid grid;
  runtime().run([&](rank& self) { grid.run(self.block(side), [&] { self.sync(); }); });
  return grid.seconds_per_step();
}

void openmp_barrier() {
#pragma omp barrier
}

double heat_with_openmp() {
  shared_grid grid;
  const std::size_t threads = usable_cores().size();
  const openmp_team team(threads);
#pragma omp parallel
  grid.run(even_part(side, threads, openmp_team::index()), [] { openmp_barrier(); });
  return grid.seconds_per_step();
}

double heat_with_puts() {
  runtime rt;
  double seconds = 0;
  rt.run(std::min(rt.workers(), side), [&](rank& self) {
    const std::size_t rows = self.block(side).size();
    const std::size_t id = self.id();
    const std::size_t rows_above = id > 0 ? even_part(side, self.size(), id - 1).size() : 0;
    distributed_array<double> even(self, (side / self.size() + 3) * width), odd(self, even.size());
    auto *now = &even, *next = &odd;
    warm(even.data(), rows);
    self.sync();
    const double time = seconds_for([&] {
      for (int step = 0; step < heat_steps; ++step, std::swap(now, next)) {
        if (id > 0) now->put(id - 1, (rows_above + 1) * width, std::span(&(*now)[width], width));
        if (id + 1 < self.size()) now->put(id + 1, 0, std::span(&(*now)[rows * width], width));
        self.sync();
        relax(now->data(), next->data(), rows);
      }
    });
    check_column(now->data(), self.block(side));
    if (id == 0) seconds = time;
  });
  return seconds / heat_steps;
}

}  // namespace

race small_messages() {
  return {"8-byte messages, for each", [] {
            return std::vector<contender>{{"mailbox", with_mailboxes},
                                          {"memcpy of the same bytes", with_memcpy}};
          }};
}

race heat_equation() {
  return {"heat equation, 128 by 128",
          [] {
            return std::vector<contender>{{"ranks, halos by put", heat_with_puts},
                                          {"ranks, one shared grid", heat_with_sync},
                                          {"OpenMP, one region", heat_with_openmp, "", 1}};
          },
          101};
}

}  // namespace lockstep::bench
