// A transport between threads that grants no more than the contract does. Its messages are tiny, it
// reads and writes lent memory as late as it may, and it frees each room as early as it may, so
// that the sanitizers see a gateway that takes liberties.
#pragma once

#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "transport/transport.hpp"

namespace lockstep::test {

class strict_transport final : public detail::transport {
 public:
  struct network {
    explicit network(std::size_t size) : ends(size), gate(static_cast<std::ptrdiff_t>(size)) {}
    std::vector<strict_transport*> ends;
    std::barrier<> gate;
  };

  strict_transport(network& all, const traits& fixed) : transport(fixed), all_(all) {
    all.ends[fixed.id] = this;
  }

  void begin(std::uint64_t signature, detail::lookout& /*watch*/) override {
    insist(!is_under_way_, "a call began during a round");
    signature_ = signature;
  }
  std::byte* stage(std::size_t to, std::size_t bytes) override {
    std::byte* const room = next_.rooms.emplace_back(bytes).data();
    send(to, room, bytes);
    return room;
  }
  void send(std::size_t to, const std::byte* data, std::size_t bytes) override {
    insist(!is_under_way_ || about().overlaps, "a round was filled during the last");
    insist(bytes > 0 && bytes <= (to == everyone ? about().most_to_all : about().most_to_one),
           "a message has a bad length");
    insist(to != about().id && next_.sent.emplace(to, std::span(data, bytes)).second,
           "a message has a bad receiver");
    sent_ += bytes * (to == everyone ? about().size - 1 : 1);
  }
  void expect(std::size_t from, std::size_t to, std::size_t bytes, std::byte* into) override {
    if (into == nullptr) into = next_.rooms.emplace_back(bytes).data();
    insist(next_.expected.emplace(std::pair(from, to), std::span(into, bytes)).second,
           "a message is expected twice");
  }

  void start() override {
    insist(!std::exchange(is_under_way_, true), "two rounds are under way");
    last_ = about().overlaps ? std::move(current_) : round();
    current_ = std::exchange(next_, {});
  }
  void finish() override {
    insist(std::exchange(is_under_way_, false), "no round is under way");
    all_.gate.arrive_and_wait();
    std::size_t due = 0;
    for (const strict_transport* const other : all_.ends) {
      insist(other->signature_ == signature_, "the signatures differ");
      if (other == this) continue;
      for (const std::size_t to : {about().id, everyone}) {
        const auto message = other->current_.sent.find(to);
        if (message == other->current_.sent.end()) continue;
        const auto place = current_.expected.find({other->about().id, to});
        insist(place != current_.expected.end() && place->second.size() == message->second.size(),
               "a message is not as expected");
        std::memcpy(place->second.data(), message->second.data(), message->second.size());
        ++due;
      }
    }
    insist(due == current_.expected.size(), "an expected message was not sent");
    all_.gate.arrive_and_wait();
  }
  const std::byte* received(std::size_t from, std::size_t to) const noexcept override {
    const auto place = current_.expected.find({from, to});
    insist(place != current_.expected.end(), "a message was read that was not expected");
    return place->second.data();
  }

  std::unique_ptr<transport> branch(std::span<const std::size_t> /*members*/, std::uint64_t /*key*/,
                                    fate /*kind*/, detail::lookout& /*watch*/) override {
    return nullptr;
  }
  void fail(std::string_view /*cause*/) noexcept override { insist(false, "it was failed"); }
  std::vector<std::size_t> missing() const override { return {}; }
  std::string name_of(std::size_t process) const override { return std::to_string(process); }
  std::uint64_t bytes_sent() const noexcept override { return sent_; }

 private:
  struct round {
    std::vector<std::vector<std::byte>> rooms;
    std::map<std::size_t, std::span<const std::byte>> sent;
    std::map<std::pair<std::size_t, std::size_t>, std::span<std::byte>> expected;
  };

  // The other threads are waiting, so there is no way on.
  static void insist(bool holds, const char* otherwise) noexcept {
    if (holds) return;
    std::fprintf(stderr, "the transport's contract is broken: %s\n", otherwise);
    std::abort();
  }

  network& all_;
  round last_;
  round current_;
  round next_;
  bool is_under_way_ = false;
  std::uint64_t signature_ = 0;
  std::uint64_t sent_ = 0;
};

}  // namespace lockstep::test
