#include "device/collective_terms.hpp"

#include <string>
#include <tuple>

#include "device/handles.hpp"

namespace lockstep::detail {
namespace {

std::string deed_of(const device_request& asked, std::size_t rank) {
  return "rank " + std::to_string(rank) + " " + std::string(asked.call.verb) + " at " +
         asked.site.file + ":" + std::to_string(asked.site.line) + " with ";
}

std::string items_in(const device_request& asked, std::size_t bytes) {
  return std::to_string(bytes / asked.call.bytes) + " items";
}

std::string place_of(const region& bytes) {
  return bytes.is_on_device ? bytes.where().id() : "the host";
}

}  // namespace

void admit(const device_request& asked, const membership& place) {
  const auto refuse = [&](const std::string& what) {
    throw error(deed_of(asked, place.rank_of(place.id())) + what);
  };
  if (asked.root >= place.size()) {
    refuse("root " + std::to_string(static_cast<std::ptrdiff_t>(asked.root)) +
           ", but the ranks are 0 to " + std::to_string(place.size() - 1));
  }
  if (asked.shape == pattern::gather && asked.root != place.id()) return;

  const auto& [in, out] = std::tie(asked.in, asked.out);
  if (in.is_on_device != out.is_on_device || (in.is_on_device && in.where() != out.where())) {
    refuse("an input on " + place_of(in) + " and an output on " + place_of(out));
  }
  const bool scatters = asked.shape == pattern::reduce_scatter;
  const bool has_blocks = asked.shape != pattern::all_reduce && asked.shape != pattern::broadcast;
  const region& block = scatters ? out : in;
  const region& whole = scatters ? in : out;
  if (const std::size_t due = block.bytes * (has_blocks ? place.size() : 1); whole.bytes != due) {
    refuse((scatters ? "an input of " : "an output of ") + items_in(asked, whole.bytes) +
           (has_blocks ? ", but the ranks' blocks add up to " : ", but its input has ") +
           items_in(asked, due));
  }
  const std::size_t own_offset = has_blocks ? place.id() * block.bytes : 0;
  if (overlap(block, whole) && !start_together(block, whole.part(own_offset, block.bytes))) {
    refuse("buffers that partly overlap; to work in place, the shorter must start at item " +
           std::to_string(own_offset / asked.call.bytes) + " of the other");
  }
}

void check_agreement(const device_offer& first, const device_offer& other, std::size_t other_id,
                     const membership& place) {
  if (first.asked.in.bytes == other.asked.in.bytes && first.asked.root == other.asked.root &&
      first.order == other.order) {
    return;
  }
  const auto describe = [&](const device_offer& offer, std::size_t id) {
    const device_request& asked = offer.asked;
    const bool has_root = asked.shape == pattern::broadcast || asked.shape == pattern::gather;
    return deed_of(asked, place.rank_of(id)) + items_in(asked, asked.in.bytes) +
           (has_root ? " and root " + std::to_string(asked.root) : "") +
           (offer.order == device_order::vendor ? " in the vendor's order" : "");
  };
  throw error("ranks disagree: " + describe(first, 0) + "; " + describe(other, other_id));
}

}  // namespace lockstep::detail
