#include <array>
#include <charconv>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/train/fit.hpp>

namespace lockstep::train {
namespace {

/// In the order of `compression::method`.
constexpr std::array<std::string_view, 4> plain_methods{"none", "bf16", "fp8", "mxfp4"};
constexpr std::string_view top_k_prefix = "topk:";

}  // namespace

compression compression::parse(std::string_view text) {
  for (std::size_t i = 0; i < plain_methods.size(); ++i) {
    if (text == plain_methods[i]) return {.kind = static_cast<method>(i)};
  }
  if (text.starts_with(top_k_prefix)) {
    double share = 0;
    const char* const end = text.data() + text.size();
    const char* const stop = std::from_chars(text.data() + top_k_prefix.size(), end, share).ptr;
    if (stop == end && share > 0 && share <= 1) return {method::top_k, share};
  }
  throw error(
      "the compression must be none, bf16, fp8, mxfp4, or topk:F with F above 0 and at most 1, not "
      "'" +
      std::string(text) + "'");
}

std::string compression::name() const {
  if (kind != method::top_k) return std::string(plain_methods.at(static_cast<std::size_t>(kind)));
  std::array<char, 32> digits{};
  return std::string(top_k_prefix)
      .append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), fraction).ptr);
}

}  // namespace lockstep::train
