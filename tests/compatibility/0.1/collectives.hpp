#pragma once

#include <array>
#include <vector>

#include <lockstep/lockstep.hpp>

#include "expect.hpp"

namespace user {

/// Every collective over buffers, as member `id` of two. The `pending` of an asynchronous one waits
/// when it is destroyed.
template <class Two>
void call_each_collective(Two&& two, std::size_t id) {
  using lockstep::sum;
  using list = std::vector<int>;
  const int mine = static_cast<int>(id) + 1;
  const list one{mine};
  const list pair{mine, 10 * mine};
  const std::array<std::size_t, 2> each{1, 1};
  list out(1);
  list both(2);
  const auto gives = [&](const list& found, const list& first, const list& second) {
    expect(found == (id == 0 ? first : second));
  };

  (void)two.all_reduce(one, out, sum, lockstep::call_site::here());
  (void)two.all_reduce(out, sum);
  gives(out, {6}, {6});
  (void)two.reduce(one, out, sum, 0);
  (void)two.reduce(out, sum, 0);
  gives(out, {9}, {6});
  (void)two.broadcast(out, 0);
  gives(out, {9}, {9});
  (void)two.reduce_scatter(pair, out, sum);
  (void)two.reduce_scatter(pair, out, each, sum);
  gives(out, {3}, {30});
  (void)two.scan(one, out, sum);
  (void)two.scan(out, sum);
  gives(out, {1}, {4});
  (void)two.exclusive_scan(one, out, sum);
  gives(out, {1}, {1});
  (void)two.gather(one, both, 0);
  (void)two.gather(one, both, each, 0);
  gives(both, {1, 2}, {0, 0});
  (void)two.all_gather(one, both);
  (void)two.all_gather(one, both, each);
  gives(both, {1, 2}, {1, 2});
  (void)two.scatter(pair, out, 1);
  (void)two.scatter(pair, out, each, 1);
  gives(out, {2}, {20});
  (void)two.all_to_all(pair, both);
  (void)two.all_to_all(pair, both, each, each);
  gives(both, {1, 2}, {10, 20});
}

}  // namespace user
