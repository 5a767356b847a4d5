// Broadcast, gather, scatter and all-to-all between processes. The first emissary ferries the
// blocks that cross, and then all do the copying within the process. What several local ranks need
// crosses once, into the first one's output.

#include <algorithm>

#include "transport/passage.hpp"

namespace lockstep::detail {
namespace {

class mover {
 public:
  explicit mover(const passage& call) noexcept
      : call_(call),
        work_(call.work()),
        boat_(call.shared.boat),
        me_(call.gate.id()),
        local_(work_.local_ranks()),
        root_(call.agreed.root),
        bytes_(call.agreed.call->bytes) {}

  bool cross() {
    trip_.is_streaming = work_.is_streaming();
    if (call_.agreed.is_uneven_exchange() && !compare_counts()) return false;
    boat_.clear();
    switch (call_.agreed.shape()) {
      case pattern::broadcast:
        plan_broadcast();
        break;
      case pattern::all_gather:
        plan_all_gather();
        break;
      case pattern::gather:
        plan_gather();
        break;
      case pattern::scatter:
        plan_scatter();
        break;
      default:
        plan_all_to_all();
    }
    return boat_.sail(call_.self, trip_);
  }

  void copy_locally() const {
    const pattern shape = call_.agreed.shape();
    const range all(0, call_.agreed.items);
    if (shape == pattern::all_to_all) return work_.run_part(call_.self.index, call_.self.count);
    if (shape == pattern::broadcast) {
      return local_.contains(root_) ? work_.run(share_of(all), local_) : pass_on(all);
    }
    const range own = work_.blocks_of(local_);
    if (shape != pattern::all_gather && !local_.contains(root_)) return;
    work_.run(share_of(own), local_);
    if (shape != pattern::all_gather) return;
    pass_on({0, own.start()});
    pass_on({own.stop(), all.stop()});
  }

 private:
  range share_of(range items) const noexcept {
    return work_.slice(items, call_.self.count, call_.self.index);
  }
  range blocks_in(std::size_t process) const noexcept {
    return work_.blocks_of(call_.gate.ranks_of(process));
  }
  std::size_t block_bytes(std::size_t rank) const noexcept {
    return work_.blocks_of({rank, rank + 1}).size() * bytes_;
  }
  std::size_t longest_blocks(std::size_t except) const noexcept {
    std::size_t longest = 0;
    for (const std::size_t process : range(0, call_.gate.processes())) {
      if (process != except) longest = std::max(longest, blocks_in(process).size() * bytes_);
    }
    return longest;
  }

  void pass_on(range items) const {
    const range some = share_of(items);
    if (local_.size() == 1 || some.empty()) return;
    work_.deliver(work_.output(local_.start(), some.start()), some, local_);
  }

  void send_inputs(std::size_t to) const {
    for (const std::size_t rank : local_) boat_.send(to, work_.input(rank, 0), block_bytes(rank));
  }
  void expect_blocks(std::size_t to, std::size_t receiver) const {
    call_.for_each_other([&](std::size_t other) {
      const range items = blocks_in(other);
      boat_.expect(other, to, work_.output(receiver, items.start()), items.size() * bytes_);
    });
  }

  void plan_broadcast() {
    trip_.longest_to_all = call_.agreed.bytes();
    if (local_.contains(root_)) {
      return boat_.send(transport::everyone, work_.input(root_, 0), call_.agreed.bytes());
    }
    boat_.expect(call_.gate.process_of(root_), transport::everyone, work_.output(local_.start(), 0),
                 call_.agreed.bytes());
  }

  void plan_all_gather() {
    trip_.longest_to_all = longest_blocks(transport::everyone);
    send_inputs(transport::everyone);
    expect_blocks(transport::everyone, local_.start());
  }

  void plan_gather() {
    const std::size_t hub = call_.gate.process_of(root_);
    trip_.longest_to_one = longest_blocks(hub);
    hub == me_ ? expect_blocks(me_, root_) : send_inputs(hub);
  }

  void plan_scatter() {
    const std::size_t hub = call_.gate.process_of(root_);
    trip_.longest_to_one = longest_blocks(hub);
    if (hub == me_) {
      return call_.for_each_other([&](std::size_t other) {
        const range items = blocks_in(other);
        boat_.send(other, work_.input(root_, items.start()), items.size() * bytes_);
      });
    }
    for (const std::size_t rank : local_) {
      boat_.expect(hub, me_, work_.output(rank, 0), block_bytes(rank));
    }
  }

  // Calls `visit(other process, own rank, its rank)`. Two processes see their pairs in the same
  // order, so in place, a block leaves in the round in which its replacement arrives.
  template <class Visit>
  void for_each_pair(const Visit& visit) const {
    call_.for_each_other([&](std::size_t other) {
      const bool is_lower = me_ < other;
      const range theirs = call_.gate.ranks_of(other);
      for (const std::size_t low : is_lower ? local_ : theirs) {
        for (const std::size_t high : is_lower ? theirs : local_) {
          visit(other, is_lower ? low : high, is_lower ? high : low);
        }
      }
    });
  }

  void plan_all_to_all() {
    for_each_pair([&](std::size_t other, std::size_t own, std::size_t theirs) {
      const range sent = work_.block_sent(own, theirs);
      const range received = work_.block_received(theirs, own);
      boat_.send(other, work_.input(own, sent.start()), sent.size() * bytes_);
      boat_.expect(other, me_, work_.output(own, received.start()), received.size() * bytes_);
      trip_.is_in_place |= work_.is_in_place(own);
    });
    if (!call_.agreed.is_uneven) trip_.longest_to_one = most_pairs() * call_.agreed.block * bytes_;
  }

  // Between any two processes.
  std::size_t most_pairs() const noexcept {
    std::size_t largest = 0;
    std::size_t second = 0;
    for (const std::size_t process : range(0, call_.gate.processes())) {
      const std::size_t ranks = call_.gate.ranks_of(process).size();
      second = std::max(second, std::min(largest, ranks));
      largest = std::max(largest, ranks);
    }
    return largest * second;
  }

  // Tells each process the length of its blocks and whether they leave in place, and everyone the
  // length of the longest stream.
  bool compare_counts() {
    constexpr std::size_t word = sizeof(std::uint64_t);
    const std::size_t pairs = local_.size() * (call_.gate.total() - local_.size());
    std::vector<std::uint64_t>& words = call_.shared.words;
    words.assign(2 * pairs + call_.gate.processes(), 0);
    const auto place = [&](std::size_t index) {
      return reinterpret_cast<std::byte*>(&words[index]);
    };
    const std::span<std::uint64_t> longest = std::span(words).subspan(2 * pairs);

    boat_.clear();
    std::size_t at = 0;
    for_each_pair([&](std::size_t other, std::size_t own, std::size_t theirs) {
      const std::size_t sent = work_.block_sent(own, theirs).size();
      words[at] = 2 * sent + (work_.is_in_place(own) ? 1 : 0);
      longest[other] += sent * bytes_;
      boat_.send(other, place(at), word);
      boat_.expect(other, me_, place(pairs + at++), word);
    });
    longest[me_] = std::ranges::max(longest);
    boat_.send(transport::everyone, place(2 * pairs + me_), word);
    call_.for_each_other([&](std::size_t other) {
      boat_.expect(other, transport::everyone, place(2 * pairs + other), word);
    });
    if (!boat_.sail(call_.self, {most_pairs() * word, word})) return false;

    work_.check_counts(local_, call_.self.ids_in_run);
    for_each_pair([&](std::size_t, std::size_t own, std::size_t theirs) {
      const std::uint64_t told = words[at++];
      work_.check_block(theirs, own, told / 2, told % 2 == 1, call_.self.ids_in_run);
    });
    trip_.longest_to_one = std::ranges::max(longest);
    // Another barrier, at which the others hear if a check has failed here.
    call_.wire().begin(call_.agreed.signature, call_.self.watch);
    return true;
  }

  const passage& call_;
  job work_;
  ferry& boat_;
  ferry::voyage trip_;
  std::size_t me_;
  range local_;
  std::size_t root_;
  std::size_t bytes_;
};

}  // namespace

bool move_blocks(const passage& call) {
  if (call.is_first() && !mover(call).cross()) return false;
  return call.self.meet() && call.self.reach_out([&] { mover(call).copy_locally(); }) &&
         call.self.meet();
}

}  // namespace lockstep::detail
