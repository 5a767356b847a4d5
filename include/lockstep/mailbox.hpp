#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <lockstep/detail/inbox.hpp>
#include <lockstep/error.hpp>
#include <lockstep/rank.hpp>

namespace lockstep {
namespace detail {

template <class T>
inline constexpr bool is_span = false;
template <class T>
inline constexpr bool is_span<std::span<T>> = true;

/// Trivially copyable, but a copy would still point into the sender's memory.
template <class T>
inline constexpr bool is_view = false;
template <class T, std::size_t Extent>
inline constexpr bool is_view<std::span<T, Extent>> = true;
template <class Char, class Traits>
inline constexpr bool is_view<std::basic_string_view<Char, Traits>> = true;

/// A mailbox of spans sends and gives read-only ones.
template <class T>
struct message_traits {
  using message = T;
  using element = T;
};
template <class T>
struct message_traits<std::span<T>> {
  using message = std::span<const T>;
  using element = std::remove_const_t<T>;
};

}  // namespace detail

/// Messages between ranks. `T` is a trivially copyable type, or a `std::span` of one for messages
/// of any length. Every rank makes its mailboxes and distributed arrays in the same order, and only
/// that rank's own body uses them.
///
/// `send` copies the message, and the next `sync` delivers it. The mailbox is then a contiguous
/// range of the messages sent to this rank in the superstep that just ended, by sender and then in
/// the order of sending. They last until the next `sync`. Mail for a destroyed mailbox is dropped.
template <class T>
class mailbox final : private detail::inbox {
  using element = typename detail::message_traits<T>::element;
  static_assert(detail::plain_data<element> && alignof(element) <= line_pair,
                "messages are trivially copyable values, or spans of them");
  static_assert(!detail::is_view<element>,
                "this would send a view without its contents; use mailbox<std::span<const T>>");

 public:
  using value_type = typename detail::message_traits<T>::message;

  explicit mailbox(rank& self) : inbox(self, kind), owner_(self.id()), senders_(self.size()) {}

  /// With a combiner, a superstep's messages arrive as one: they are folded from the left, in the
  /// order above, and count as the first sender's.
  mailbox(rank& self, std::function<T(const T&, const T&)> combiner)
    requires(!detail::is_span<T>)
      : inbox(self, kind),
        owner_(self.id()),
        senders_(self.size()),
        combiner_(std::move(combiner)) {}

  /// Throws `error` if there is no such rank. A rank may send to itself.
  void send(std::size_t recipient, const value_type& message) {
    if constexpr (detail::is_span<T>) {
      const std::size_t length = message.size();
      std::byte* const room = room_for(recipient, padded(length));
      std::memcpy(room, &length, sizeof length);
      std::ranges::copy(std::as_bytes(message), room + prefix);
    } else {
      std::memcpy(room_for(recipient, sizeof(T)), &message, sizeof(T));
    }
  }

  std::size_t size() const noexcept { return messages_.size(); }
  bool empty() const noexcept { return messages_.empty(); }
  const value_type* begin() const noexcept { return messages_.data(); }
  const value_type* end() const noexcept { return messages_.data() + size(); }

  /// Throws `error` if there are not so many messages.
  const value_type& operator[](std::size_t index) const {
    if (index >= size()) [[unlikely]] {
      refuse("message", index, "it holds " + std::to_string(size()) + " since the last sync");
    }
    return messages_[index];
  }

  /// The messages from one rank. Throws `error` if there is no such rank.
  std::span<const value_type> from(std::size_t sender) const {
    if (sender >= senders_) [[unlikely]] {
      refuse("mail from rank", sender, "the ranks are 0 to " + std::to_string(senders_ - 1));
    }
    const range indexes = indexes_from(sender);
    return messages_.subspan(indexes.start(), indexes.size());
  }

  /// Who sent a message. Throws `error` if there are not so many.
  std::size_t sender_of(std::size_t index) const { return sender_at(index); }

 private:
  static constexpr detail::collective_call kind{.verb = "mailbox",
                                                .type = detail::type_name<value_type>()};

  // A span travels as its length and its elements, padded so that the next is aligned too.
  static constexpr std::size_t prefix = std::max(sizeof(std::size_t), alignof(element));
  static constexpr std::size_t padded(std::size_t length) noexcept {
    return (2 * prefix + length * sizeof(element) - 1) / prefix * prefix;
  }

  [[noreturn]] void refuse(const char* what, std::size_t number, const std::string& why) const {
    throw error("rank " + std::to_string(owner_) + " asked a mailbox<" + std::string(kind.type) +
                "> for " + what + " " + std::to_string(static_cast<std::ptrdiff_t>(number)) +
                ", but " + why);
  }

  void before_delivery() noexcept override {
    inbox::before_delivery();
    messages_ = {};
  }

  void after_delivery() override {
    if constexpr (detail::is_span<T>) {
      index_spans();
    } else {
      const std::span values(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T));
      for (batch& each : batches) each.stop /= sizeof(T);
      messages_ = combiner_ && !values.empty() ? combine(values) : values;
    }
  }

  void show_contents(content_visitor visit) const override {
    const std::byte* start = bytes.data();
    for (std::size_t index = 0; const batch& each : batches) {
      std::size_t length = (each.stop - index) * sizeof(T);
      if constexpr (detail::is_span<T>) {
        for (length = 0; index < each.stop; ++index) length += padded(messages_[index].size());
      }
      visit(each.sender, {start, length});
      start += length;
      index = each.stop;
    }
  }

  bool can_receive(const detail::parcel& header, const std::byte* payload) const noexcept override {
    if constexpr (detail::is_span<T>) {
      std::size_t at = 0;
      while (at + prefix <= header.bytes) {
        const auto length = detail::load_bytes<std::size_t>(payload + at);
        if (length > header.bytes / sizeof(element)) return false;
        at += padded(length);
      }
      return at == header.bytes;
    } else {
      return header.bytes % sizeof(T) == 0;
    }
  }

  std::span<T> combine(std::span<T> values) {
    for (const T& next : values.subspan(1))
      std::construct_at(&values[0], combiner_(values[0], next));
    batches.resize(1);
    batches[0].stop = 1;
    return values.first(1);
  }

  void index_spans() {
    spans_.clear();
    std::size_t at = 0;
    for (batch& each : batches) {
      while (at < each.stop) {
        const auto length = detail::load_bytes<std::size_t>(bytes.data() + at);
        spans_.emplace_back(reinterpret_cast<const element*>(bytes.data() + at + prefix), length);
        at += padded(length);
      }
      each.stop = spans_.size();
    }
    messages_ = spans_;
  }

  std::size_t owner_;
  std::size_t senders_;
  std::span<const value_type> messages_;
  std::vector<std::span<const element>> spans_;
  std::function<T(const T&, const T&)> combiner_;
};

}  // namespace lockstep
