// The transport between processes of one machine.
//
// A process puts a round's messages in a slot and raises that slot's flag, and the others read
// them there. Every round is a barrier, so two slots are enough: whoever has seen all
// the flags of one round knows that nobody still reads the round before.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/function_ref.hpp>

#include "cluster/shared_memory/circle.hpp"
#include "cluster/shared_memory/lanes.hpp"
#include "transport/transport.hpp"

namespace lockstep::detail::shm {

class shared_transport final : public transport {
 public:
  /// Returns once all have joined. Throws as `process_group`'s constructor does.
  static std::unique_ptr<transport> join(std::string_view name, std::size_t id, std::size_t size,
                                         std::chrono::duration<double> timeout, lookout& watch);

  /// Without `family`, it begins one.
  shared_transport(const std::shared_ptr<home>& base, const std::vector<std::size_t>& processes,
                   std::size_t id, std::uint64_t identity, std::shared_ptr<circle> family);
  ~shared_transport() override;

  void begin(std::uint64_t signature, lookout& watch) override;
  std::byte* stage(std::size_t to, std::size_t bytes) override;
  void send(std::size_t to, const std::byte* data, std::size_t bytes) override;
  void expect(std::size_t from, std::size_t to, std::size_t bytes, std::byte* into) override;
  void start() override;
  void finish() override;
  const std::byte* received(std::size_t from, std::size_t to) const noexcept override;

  std::unique_ptr<transport> branch(std::span<const std::size_t> members, std::uint64_t key,
                                    fate kind, lookout& watch) override;
  void fail(std::string_view cause) noexcept override;
  std::vector<std::size_t> missing() const override;
  std::string name_of(std::size_t process) const override;
  std::uint64_t bytes_sent() const noexcept override { return base_.bytes_sent.load(); }

 private:
  struct delivery {
    const std::byte* message;
    std::size_t bytes;
    std::byte* into;
  };

  // Rounds.
  std::size_t inbox_index(std::uint64_t round, std::size_t from, std::size_t to) const noexcept {
    return from * 4 + round % 2 * 2 + (to == everyone ? 1 : 0);
  }
  const flag& flag_of(std::size_t member) const noexcept { return lanes_.flag_of(round_, member); }
  bool has_arrived(std::size_t member) const noexcept { return flag_of(member).round == round_; }

  // Waiting and failing, in shared_failure.cpp.
  void await(function_ref<bool()> ready, function_ref<bool(std::size_t)> is_awaited,
             const transport& waiting, lookout& watch);
  void throw_if_unusable();
  bool has_failed();
  [[noreturn]] void throw_mismatch();

  home& base_;
  std::shared_ptr<circle> circle_;
  std::shared_ptr<circle> family_;
  lanes lanes_;

  lookout* watch_ = nullptr;
  std::uint32_t calls_ = 0;
  std::uint64_t round_ = 0;      // the last one started
  std::uint64_t signature_ = 0;  // of that round: the call's, plus its rounds so far
  std::uint64_t staged_bytes_ = 0;
  std::vector<delivery> deliveries_;
  std::vector<const std::byte*> inbox_;
};

}  // namespace lockstep::detail::shm
