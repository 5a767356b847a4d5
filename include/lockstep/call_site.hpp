#pragma once

namespace lockstep {

/// Where a collective was called, for errors and stall reports. Each takes one as its last
/// argument, which is the caller's place by default; a wrapper may pass on its own caller's. It
/// stands in for `std::source_location`, which Clang before 16 cannot take from libstdc++.
struct call_site {
  /// `file` is not null, and outlives the collective and any run of ranks that it is called in.
  static constexpr call_site here(const char* file = __builtin_FILE(),
                                  int line = __builtin_LINE()) noexcept {
    call_site site;
    site.file = file;
    site.line = line;
    return site;
  }

  // It is not an aggregate, or counts such as `{0, 8}` would convert to it.
  constexpr call_site() noexcept = default;

  const char* file = "";
  int line = 0;
};

}  // namespace lockstep
