// Merges two ascending lists of pairs, a vector of them at a time. kernels.cpp includes it once for
// each instruction set.
//
// The lesser of each lane, of one list's next vector and the other's reversed, are the least
// indexes of both lists. They rise and then fall, so Batcher's bitonic network sorts them. An index
// that both lists have either meets its twin in a lane, or ends up beside it.

namespace lockstep::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if LOCKSTEP_HAS_VECTORS

constexpr hn::CappedTag<std::uint32_t, 8> words;
constexpr hn::RebindToFloat<decltype(words)> floats;
constexpr std::size_t pair_lanes = hn::MaxLanes(words);
using word_vector = hn::Vec<decltype(words)>;
using word_mask = hn::Mask<decltype(words)>;

struct pair_vector {
  word_vector indexes;
  word_vector values;  // as bits
};

HWY_INLINE pair_vector load_pairs(const sparse_pairs<float>& list, std::size_t place) {
  return {hn::LoadU(words, list.lows + place),
          hn::BitCast(words, hn::LoadU(floats, list.values + place))};
}

HWY_INLINE word_vector pick_lanes(word_vector from, word_vector lanes) {
  return hn::TableLookupLanes(from, hn::IndicesFromVec(words, lanes));
}

HWY_INLINE word_vector add_values(word_vector left, word_vector right) {
  return hn::BitCast(words, hn::Add(hn::BitCast(floats, left), hn::BitCast(floats, right)));
}

// A stage of the network: orders each two lanes that are `Gap` apart.
template <std::uint32_t Gap>
HWY_INLINE pair_vector order_lanes(pair_vector pairs) {
  const auto partners = [](word_vector lanes) {
    if constexpr (Gap == 1) return hn::Shuffle2301(lanes);
    if constexpr (Gap == 2) return hn::Shuffle1032(lanes);
    if constexpr (Gap == 4) return hn::SwapAdjacentBlocks(lanes);
  };
  const word_vector other = partners(pairs.indexes);
  const word_vector indexes =
      hn::IfThenElse(hn::TestBit(hn::Iota(words, 0), hn::Set(words, Gap)),
                     hn::Max(pairs.indexes, other), hn::Min(pairs.indexes, other));
  return {indexes,
          hn::IfThenElse(hn::Eq(indexes, pairs.indexes), pairs.values, partners(pairs.values))};
}

// For each set of lanes, the others. Highway 1.0's `Compress` copies its table at every call.
constexpr auto lanes_outside = [] {
  std::array<std::array<std::uint8_t, pair_lanes>, 1U << pair_lanes> table{};
  for (std::size_t set = 0; set < table.size(); ++set) {
    for (std::uint8_t lane = 0, kept = 0; lane < pair_lanes; ++lane) {
      if ((set >> lane) % 2 == 0) table[set][kept++] = lane;
    }
  }
  return table;
}();

// Adds up the neighbours that share an index, and says how many pairs are left.
HWY_INLINE std::size_t join_twins(pair_vector& pairs) {
  const word_vector next = hn::And(hn::Iota(words, 1), hn::Set(words, pair_lanes - 1));
  const word_mask has_twin = hn::Eq(pairs.indexes, pick_lanes(pairs.indexes, next));
  if (hn::AllFalse(words, has_twin)) return pair_lanes;
  const word_vector sums =
      add_values(pairs.values, hn::IfThenElseZero(has_twin, pick_lanes(pairs.values, next)));
  std::array<std::uint8_t, 8> twins{};
  hn::StoreMaskBits(words, has_twin, twins.data());
  const word_vector kept = hn::PromoteTo(
      words,
      hn::LoadU(hn::Rebind<std::uint8_t, decltype(words)>(), lanes_outside[2U * twins[0]].data()));
  pairs = {pick_lanes(pairs.indexes, kept), pick_lanes(sums, kept)};
  return pair_lanes - hn::CountTrue(words, has_twin);
}

merge_progress merge_pair_vectors(const sparse_pairs<float>& lefts,
                                  const sparse_pairs<float>& rights,
                                  const sparse_pairs<float>& room) {
  // Stores could change what the references show.
  const sparse_pairs<float> left = lefts, right = rights, out = room;
  constexpr std::size_t ahead = 256;  // pairs; another core has most of these lines
  merge_progress done;
  while (done.left + pair_lanes <= left.size && done.right + pair_lanes <= right.size) {
    __builtin_prefetch(left.lows + done.left + ahead);
    __builtin_prefetch(left.values + done.left + ahead);
    __builtin_prefetch(right.lows + done.right + ahead);
    __builtin_prefetch(right.values + done.right + ahead);
    prefetch_to_write(out.lows + done.out + ahead);
    prefetch_to_write(out.values + done.out + ahead);

    const pair_vector rising = load_pairs(left, done.left);
    pair_vector falling = load_pairs(right, done.right);
    falling = {hn::Reverse(words, falling.indexes), hn::Reverse(words, falling.values)};
    const word_vector least = hn::Min(rising.indexes, falling.indexes);
    const word_mask from_left = hn::Eq(least, rising.indexes);
    const word_mask from_right = hn::Eq(least, falling.indexes);
    done.left += hn::CountTrue(words, from_left);
    done.right += hn::CountTrue(words, from_right);

    pair_vector pairs{least, add_values(hn::IfThenElseZero(from_left, rising.values),
                                        hn::IfThenElseZero(from_right, falling.values))};
    if constexpr (pair_lanes == 8) pairs = order_lanes<4>(pairs);
    pairs = order_lanes<1>(order_lanes<2>(pairs));
    const std::size_t count = join_twins(pairs);
    hn::StoreU(pairs.indexes, words, out.lows + done.out);
    hn::StoreU(hn::BitCast(floats, pairs.values), floats, out.values + done.out);
    done.out += count;
  }
  return done;
}

#else

merge_progress merge_pair_vectors(const sparse_pairs<float>&, const sparse_pairs<float>&,
                                  const sparse_pairs<float>&) {
  return {};
}

#endif

}  // namespace
}  // namespace lockstep::detail::HWY_NAMESPACE
