#include "transport/ferry.hpp"

#include <algorithm>
#include <utility>

#include "collective/kernels.hpp"

namespace lockstep::detail {

void ferry::stream::add(std::byte* data, std::size_t bytes) {
  left += bytes;
  if (!pieces.empty() && pieces.back().data() + pieces.back().size() == data) {
    pieces.back() = {pieces.back().data(), pieces.back().size() + bytes};
  } else {
    pieces.emplace_back(data, bytes);
  }
}

template <class Visit>
void ferry::stream::take(std::size_t bytes, const Visit& visit) {
  left -= bytes;
  for (std::size_t done = 0; done < bytes;) {
    std::span<std::byte>& piece = pieces[next];
    const std::size_t some = std::min(piece.size(), bytes - done);
    visit(piece.first(some), done);
    done += some;
    piece = piece.subspan(some);
    if (piece.empty()) ++next;
  }
}

std::byte* ferry::stream::take_whole(std::size_t bytes) noexcept {
  if (pieces[next].size() < bytes) return nullptr;
  std::byte* const whole = pieces[next].data();
  take(bytes, [](std::span<std::byte>, std::size_t) {});
  return whole;
}

ferry::ferry(transport& wire) : wire_(wire) {
  const std::size_t self = wire.about().id;
  const range all(0, wire.about().size);
  for (const std::size_t other : all) outgoing_.push_back({.from = self, .to = other});
  outgoing_.push_back({.from = self, .to = transport::everyone});
  for (const std::size_t to : {self, transport::everyone}) {
    for (const std::size_t other : all) incoming_.push_back({.from = other, .to = to});
  }
}

void ferry::clear() noexcept {
  for (std::vector<stream*>* const in_use : {&sending_, &receiving_}) {
    for (stream* const each : *in_use) {
      each->pieces.clear();
      each->next = each->left = each->to_unload = 0;
    }
    in_use->clear();
  }
}

ferry::stream& ferry::open(std::vector<stream>& all, std::vector<stream*>& in_use,
                           std::size_t index) {
  if (all[index].pieces.empty()) in_use.push_back(&all[index]);
  return all[index];
}

void ferry::send(std::size_t to, const std::byte* data, std::size_t bytes) {
  if (bytes == 0) return;
  // Outgoing pieces are only read.
  open(outgoing_, sending_, std::min(to, wire_.about().size))
      .add(const_cast<std::byte*>(data), bytes);
}

void ferry::expect(std::size_t from, std::size_t to, std::byte* into, std::size_t bytes) {
  if (bytes == 0) return;
  open(incoming_, receiving_, from + (to == transport::everyone ? wire_.about().size : 0))
      .add(into, bytes);
}

std::size_t ferry::longest_sent() const noexcept {
  std::size_t longest = 0;
  for (const stream* const each : sending_) {
    if (each->to != transport::everyone) longest = std::max(longest, each->left);
  }
  return longest;
}

std::size_t ferry::next_load(const stream& each) const noexcept {
  const transport::traits& about = wire_.about();
  return std::min(each.left,
                  each.to == transport::everyone ? about.most_to_all : about.most_to_one);
}

// With nothing coming back, the room is still in its reader's cache. Going round by way of memory
// is then quicker than taking the lines back, though a short message would notice the latency.
bool ferry::streams_out(const stream& each, std::size_t bytes) const noexcept {
  constexpr std::size_t least_bytes = std::size_t{32} << 10;
  const bool has_one_reader = each.to != transport::everyone || wire_.about().size == 2;
  return wire_.about().shares_memory && has_one_reader && receiving_.empty() &&
         bytes >= least_bytes;
}

void ferry::load(bool may_lend, bool may_borrow) {
  for (stream* const each : sending_) {
    const std::size_t bytes = next_load(*each);
    if (bytes == 0) continue;
    if (const std::byte* const whole = may_lend ? each->take_whole(bytes) : nullptr) {
      wire_.send(each->to, whole, bytes);
      continue;
    }
    std::byte* const room = wire_.stage(each->to, bytes);
    const bool is_streaming = streams_out(*each, bytes);
    each->take(bytes, [&](std::span<std::byte> piece, std::size_t offset) {
      copy_bytes(room + offset, piece.data(), piece.size(), is_streaming);
    });
    if (is_streaming) finish_streaming();
  }
  for (stream* const each : receiving_) {
    const std::size_t bytes = next_load(*each);
    if (bytes == 0) continue;
    std::byte* const into = may_borrow ? each->take_whole(bytes) : nullptr;
    if (into == nullptr) each->to_unload = bytes;
    wire_.expect(each->from, each->to, bytes, into);
  }
}

void ferry::unload(bool is_streaming) {
  for (stream* const each : receiving_) {
    if (each->to_unload == 0) continue;
    const std::byte* const message = wire_.received(each->from, each->to);
    each->take(std::exchange(each->to_unload, 0),
               [&](std::span<std::byte> piece, std::size_t offset) {
                 copy_bytes(piece.data(), message + offset, piece.size(), is_streaming);
               });
  }
  if (is_streaming) finish_streaming();
}

bool ferry::sail(emissary& self, const voyage& trip) {
  const transport::traits& about = wire_.about();
  const bool may_lend = self.owns_buffers && !about.shares_memory;
  for (std::size_t round = 1;; ++round) {
    if (!self.reach_out([&] { load(may_lend, may_lend && !trip.is_in_place); })) return false;
    wire_.start();
    wire_.finish();
    if (!self.reach_out([&] { unload(trip.is_streaming); })) return false;
    if (round * about.most_to_one >= trip.longest_to_one &&
        round * about.most_to_all >= trip.longest_to_all) {
      return true;
    }
  }
}

}  // namespace lockstep::detail
