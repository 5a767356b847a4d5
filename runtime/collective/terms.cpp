#include "collective/terms.hpp"

#include <algorithm>
#include <string>

#include <lockstep/error.hpp>

namespace lockstep::detail {
namespace {

std::string text(std::size_t number) { return std::to_string(static_cast<std::ptrdiff_t>(number)); }

struct side {
  const char* name;
  const void* data;
  std::size_t items;
};

class admission {
 public:
  admission(const request& asked, std::size_t id, std::size_t size, std::size_t rank, buffers& mine,
            terms& agreed)
      : asked_(asked), id_(id), size_(size), rank_(rank), mine_(mine), agreed_(agreed) {}

  void check() {
    const pattern shape = asked_.call.shape;
    if (has_root(shape) && asked_.root >= size_) [[unlikely]] {
      refuse("root " + text(asked_.root) + ", but the ranks are 0 to " + text(size_ - 1));
    }
    const bool is_root = !has_root(shape) || asked_.root == id_;
    const side in{"input", asked_.in, asked_.in_items};
    const side out{"output", asked_.out, asked_.out_items};
    if (!asked_.counts && !mine_.offsets.empty()) mine_.offsets.clear();

    if (shape == pattern::all_to_all) {
      check_exchange(in, out);
    } else if (shape == pattern::gather || shape == pattern::all_gather) {
      check_blocks(in, out, is_root);
    } else if (shape == pattern::scatter || shape == pattern::reduce_scatter) {
      check_blocks(out, in, is_root);
    } else {
      agreed_.items = in.items;
      if (is_root) check_alike(in, out);
    }

    // A line that stays unwritten stays in the other workers' caches.
    const bool sends = is_root || (shape != pattern::broadcast && shape != pattern::scatter);
    const void* const source = sends && in.items > 0 ? asked_.in : nullptr;
    void* const target = out.items > 0 ? asked_.out : nullptr;
    if (mine_.in != source) mine_.in = static_cast<const std::byte*>(source);
    if (mine_.out != target) mine_.out = static_cast<std::byte*>(target);

    agreed_.signature = mix(mix(agreed_.signature, agreed_.items), agreed_.root);
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(const std::string& what) const {
    throw error("rank " + text(rank_) + " " + std::string(asked_.call.verb) + " at " +
                asked_.site.file + ":" + std::to_string(asked_.site.line) + " with " + what);
  }

  // These two are apart so that the checks stay small enough to inline.
  [[noreturn, gnu::noinline]] void refuse_length(const char* name, std::size_t items,
                                                 const char* why, std::size_t expected) const {
    refuse(std::string("an ") + name + " of " + text(items) + " items, but " + why + " " +
           text(expected));
  }
  [[noreturn, gnu::noinline]] void refuse_overlap(const char* part, const char* whole,
                                                  std::size_t offset) const {
    refuse(std::string("buffers that partly overlap; to work in place, the ") + part +
           " must start at item " + text(offset) + " of the " + whole);
  }

  void expect(const side& buffer, std::size_t items, const char* why) const {
    if (buffer.items != items) refuse_length(buffer.name, buffer.items, why, items);
  }

  // Says whether `part` lies in `whole`, which it may only at `offset`.
  bool is_in_place(const side& part, const side& whole, std::size_t offset) const {
    const std::size_t bytes = asked_.call.bytes;
    const auto from = reinterpret_cast<std::uintptr_t>(part.data);
    const auto base = reinterpret_cast<std::uintptr_t>(whole.data);
    if (from == base + offset * bytes) return true;
    if (std::max(from, base) < std::min(from + part.items * bytes, base + whole.items * bytes)) {
      refuse_overlap(part.name, whole.name, offset);
    }
    return false;
  }

  void check_alike(const side& in, const side& out) const {
    expect(out, in.items, "its input has");
    is_in_place(out, in, 0);
  }

  std::size_t add_up(std::span<const std::size_t> counts, std::vector<std::size_t>& offsets) const {
    if (counts.size() != size_)
      refuse(text(counts.size()) + " counts for " + text(size_) + " ranks");
    offsets.assign(1, 0);
    for (const std::size_t count : counts) {
      if (count > PTRDIFF_MAX / asked_.call.bytes - offsets.back()) {
        refuse("a count of " + text(count));
      }
      offsets.push_back(offsets.back() + count);
    }
    return offsets.back();
  }

  void check_blocks(const side& block, const side& whole, bool has_whole) {
    std::size_t offset = id_ * block.items;
    if (asked_.counts) {
      agreed_.items = add_up(*asked_.counts, mine_.offsets);
      expect(block, (*asked_.counts)[id_], "its own count is");
      offset = mine_.offsets[id_];
      for (const std::size_t count : *asked_.counts)
        agreed_.signature = mix(agreed_.signature, count);
    } else {
      agreed_.block = block.items;
      agreed_.items = block.items * size_;
    }
    if (!has_whole) return;
    expect(whole, agreed_.items, "the ranks' blocks add up to");
    is_in_place(block, whole, offset);
  }

  void check_exchange(const side& in, const side& out) {
    if (asked_.counts) {
      expect(in, add_up(*asked_.counts, mine_.offsets), "its send counts add up to");
      expect(out, add_up(*asked_.receive_counts, mine_.receive_offsets),
             "its receive counts add up to");
      if (in.items > 0 && out.items > 0 && is_in_place(out, in, 0) &&
          mine_.offsets != mine_.receive_offsets) {
        refuse("one buffer, but different send and receive counts");
      }
      // Ranks with nothing to exchange cannot tell, so being in place is checked with the counts.
      agreed_.signature = mix(agreed_.signature, SIZE_MAX);
      return;
    }
    if (in.items % size_ != 0) {
      refuse(text(in.items) + " items, which do not divide among " + text(size_) +
             " ranks; pass counts");
    }
    expect(out, in.items, "its input has");
    agreed_.items = in.items;
    agreed_.block = in.items / size_;
    agreed_.signature = mix(agreed_.signature, is_in_place(out, in, 0) && in.items > 0 ? 1 : 0);
  }

  const request& asked_;
  std::size_t id_;
  std::size_t size_;
  std::size_t rank_;
  buffers& mine_;
  terms& agreed_;
};

}  // namespace

terms admit(const request& asked, std::size_t id, std::size_t size, std::size_t rank,
            buffers& mine) {
  terms agreed{.call = &asked.call,
               .operation = asked.operation,
               .root = asked.root,
               .is_uneven = asked.counts != nullptr,
               .signature = asked.call.signature};
  admission(asked, id, size, rank, mine, agreed).check();
  return agreed;
}

std::string describe(const collective_call& call, call_site site, std::size_t count,
                     std::size_t root) {
  std::string words(call.verb);
  if (!call.type.empty()) {
    words.append(" of ")
        .append(call.has_count() ? std::to_string(count) + " " : "")
        .append(call.type);
  }
  if (!call.operation.empty()) {
    words.append(call.saturates ? " with saturating " : " with ").append(call.operation);
  }
  if (call.has_count() && root != rank_record::no_root) {
    words.append(call.operation.empty() ? " with root " : " and root ")
        .append(std::to_string(root));
  }
  if (site.file != nullptr && *site.file != '\0') {
    words.append(" at ").append(site.file).append(":").append(std::to_string(site.line));
  }
  return words;
}

std::string describe_layout(const collective_call& call, const buffers& theirs) {
  constexpr std::size_t most_shown = 16;
  if (call.shape == pattern::none) return {};
  if (theirs.offsets.empty()) {
    return call.shape == pattern::all_to_all && theirs.in != nullptr && theirs.in == theirs.out
               ? " (in place)"
               : "";
  }
  std::string list;
  std::uint64_t fingerprint = 0;
  for (std::size_t id = 0; id + 1 < theirs.offsets.size(); ++id) {
    const std::size_t count = theirs.offsets[id + 1] - theirs.offsets[id];
    if (id < most_shown) list += (id == 0 ? "" : ", ") + text(count);
    fingerprint = mix(fingerprint, count);
  }
  if (theirs.offsets.size() > most_shown + 1) {
    list += " and more, with fingerprint " + text(fingerprint >> 40);
  }
  return " (counts " + list + ")";
}

}  // namespace lockstep::detail
