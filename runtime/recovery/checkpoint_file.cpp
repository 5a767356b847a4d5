#include "recovery/checkpoint_file.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

// Inlined, so that a user of the library links nothing more.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace lockstep::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

// A piece is checksummed and then written while it is still in the cache.
constexpr std::size_t piece_bytes = std::size_t{256} << 10;

std::uint64_t checksum_for(const checkpoint_header& head) noexcept {
  return XXH3_64bits(&head, offsetof(checkpoint_header, checksum));
}

class running_checksum {
 public:
  running_checksum() noexcept { XXH3_64bits_reset(&state_); }
  void add(std::span<const std::byte> bytes) noexcept {
    XXH3_64bits_update(&state_, bytes.data(), bytes.size());
  }
  std::uint64_t value() const noexcept { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

class checkpoint_sink {
 public:
  explicit checkpoint_sink(const support::draft_file& file) noexcept : file_(file) {}

  void put(std::span<const std::byte> bytes) {
    for (; bytes.size() >= piece_bytes; bytes = bytes.subspan(piece_bytes)) {
      flush();
      sum_.add(bytes.first(piece_bytes));
      file_.append(bytes.first(piece_bytes));
    }
    sum_.add(bytes);
    gathered_.insert(gathered_.end(), bytes.begin(), bytes.end());
    if (gathered_.size() >= piece_bytes) flush();
  }

  void put_number(std::uint64_t number) { put(std::as_bytes(std::span(&number, 1))); }

  void put_text(const std::string& text) {
    put_number(text.size());
    put(std::as_bytes(std::span(text)));
  }

  void put_part(const snapshot::part& part) {
    put_number(part.size());
    for (const auto& [name, contents] : part) {
      put_text(name);
      put_number(contents.bytes().size());
      put(contents.bytes());
    }
  }

  void finish() {
    put_number(sum_.value());
    flush();
  }

 private:
  void flush() {
    file_.append(gathered_);
    gathered_.clear();
  }

  running_checksum sum_;
  const support::draft_file& file_;
  std::vector<std::byte> gathered_;
};

/// No count is believed beyond the bytes that the file has left.
class checkpoint_source {
 public:
  explicit checkpoint_source(const std::filesystem::path& file) : in_(file, std::ios::binary) {
    std::error_code failure(in_ ? 0 : errno, std::generic_category());
    if (!failure) left_ = file_size(file, failure);
    if (failure)
      throw checkpoint_error("cannot read '" + file.string() + "': " + failure.message());
  }

  void get(std::span<std::byte> bytes) {
    require_left(bytes.size());
    left_ -= bytes.size();
    while (!bytes.empty()) {
      const auto piece = bytes.first(std::min(bytes.size(), piece_bytes));
      if (!in_.read(reinterpret_cast<char*>(piece.data()), std::ssize(piece))) {
        throw damaged_checkpoint("reading it failed");
      }
      sum_.add(piece);
      bytes = bytes.subspan(piece.size());
    }
  }

  template <class T = std::uint64_t>
  T get_value() {
    T value{};
    get(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  /// Of things that take at least so many bytes each.
  std::uint64_t get_count(std::size_t least_bytes) {
    const auto count = get_value();
    require_left(count, least_bytes);
    return count;
  }

  std::string get_text() {
    const std::uint64_t size = get_count(1);
    if (size > longest_checkpoint_text) throw damaged_checkpoint("a name in it is too long");
    std::string text(size, '\0');
    get(std::as_writable_bytes(std::span(text)));
    return text;
  }

  snapshot::part get_part() {
    snapshot::part part;
    for (auto count = get_count(16); count > 0; --count) {
      snapshot::section& next = part.emplace_back();
      next.name = get_text();
      get(next.contents.extend(get_count(1)));
    }
    return part;
  }

  void finish() {
    const std::uint64_t expected = sum_.value();
    if (get_value() != expected) throw damaged_checkpoint("its checksum is wrong");
    if (left_ > 0) throw damaged_checkpoint("it goes on past its end");
  }

 private:
  void require_left(std::uint64_t count, std::size_t each = 1) const {
    if (count > left_ / each) throw damaged_checkpoint("it is shorter than it says");
  }

  running_checksum sum_;
  std::ifstream in_;
  std::uint64_t left_ = 0;
};

}  // namespace

std::uint64_t checksum_of(std::span<const std::byte> bytes) noexcept {
  return XXH3_64bits(bytes.data(), bytes.size());
}

void write_checkpoint(const snapshot& state, const support::draft_file& file) {
  checkpoint_header head{.step = state.step};
  head.checksum = checksum_for(head);

  checkpoint_sink out(file);
  out.put(std::as_bytes(std::span(&head, 1)));
  out.put_number(state.settings.size());
  for (const auto& [name, value] : state.settings) {
    out.put_text(name);
    out.put_text(value);
  }
  out.put_part(state.shared);
  out.put_number(state.ranks.size());
  for (const snapshot::part& each : state.ranks) out.put_part(each);
  out.finish();
}

snapshot read_checkpoint(const std::filesystem::path& file) {
  checkpoint_source in(file);
  const auto head = in.get_value<checkpoint_header>();
  if (head.magic != checkpoint_header::signature || head.checksum != checksum_for(head)) {
    throw damaged_checkpoint("its header is wrong");
  }
  if (head.version != checkpoint_header::current_version) {
    throw checkpoint_error("'" + file.string() + "' is a checkpoint of version " +
                           std::to_string(head.version) + ", and this Lockstep reads version " +
                           std::to_string(checkpoint_header::current_version) +
                           "; resume with the Lockstep that wrote it");
  }

  snapshot state;
  state.step = head.step;
  for (auto count = in.get_count(16); count > 0; --count) {
    std::string name = in.get_text();
    state.settings.emplace_back(std::move(name), in.get_text());
  }
  state.shared = in.get_part();
  for (auto count = in.get_count(8); count > 0; --count) state.ranks.push_back(in.get_part());
  in.finish();
  return state;
}

}  // namespace lockstep::detail
