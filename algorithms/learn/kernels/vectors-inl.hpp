// What all the kernels share.

// Only with its loops unrolled can an array of vectors live in registers.
#define LOCKSTEP_UNROLLED _Pragma("GCC unroll 8")

namespace lockstep::learn::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using widest = hn::ScalableTag<float>;

template <class D>
constexpr std::size_t lanes = hn::MaxLanes(D());

// Calls `body(d, i)` for vectors that cover [start, stop) exactly. The end gets ever narrower ones
// instead of a mask, which AVX2 is slow to store through. A lane rounds alike in all of them, so an
// element's bits do not depend on where the range starts.
template <class D = widest, class Body>
HWY_INLINE void for_vectors(std::size_t start, std::size_t stop, const Body& body) {
  for (; start + lanes<D> <= stop; start += lanes<D>) body(D(), start);
  if constexpr (lanes<D> > 1) {
    if (start != stop) for_vectors<hn::Half<D>>(start, stop, body);
  }
}

}  // namespace
}  // namespace lockstep::learn::detail::HWY_NAMESPACE
