// Checked encoding and decoding of spans, with and without error feedback.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/error_feedback.hpp>
#include <lockstep/narrow.hpp>

#include "numbers/codec.hpp"

namespace lockstep {
namespace {

using detail::codec;

constexpr std::size_t block_values = mxfp8::values_per_item;

void check_buffers(const char* call, const codec& type, std::span<const float> values,
                   std::span<const std::byte> items) {
  const std::size_t needed = (values.size() + type.values_per_item - 1) / type.values_per_item;
  if (items.size() != needed * type.item_bytes) {
    throw error(std::string(call) + ": " + std::to_string(values.size()) + " floats take " +
                std::to_string(needed) + (type.values_per_item == 1 ? " items" : " blocks of 32") +
                ", but the narrow buffer has " + std::to_string(items.size() / type.item_bytes) +
                "; size it with lockstep::encoded_size");
  }
  const std::span<const std::byte> floats = std::as_bytes(values);
  const std::less<> before;
  if (before(floats.data(), items.data() + items.size()) &&
      before(items.data(), floats.data() + floats.size())) {
    throw error(std::string(call) + ": the floats and the narrow buffer overlap; keep them apart");
  }
}

void encode_padded(const codec& type, std::span<const float> values, std::byte* out,
                   overflow mode) {
  const bool saturate = mode == overflow::saturate;
  const std::size_t whole = values.size() / type.values_per_item;
  type.encode(values.data(), out, whole, saturate);
  if (const auto rest = values.subspan(whole * type.values_per_item); !rest.empty()) {
    float padded[block_values] = {};
    std::ranges::copy(rest, padded);
    type.encode(padded, out + whole * type.item_bytes, 1, saturate);
  }
}

void decode_padded(const codec& type, const std::byte* in, std::span<float> out) {
  const std::size_t whole = out.size() / type.values_per_item;
  type.decode(in, out.data(), whole);
  if (const auto rest = out.subspan(whole * type.values_per_item); !rest.empty()) {
    float padded[block_values];
    type.decode(in + whole * type.item_bytes, padded, 1);
    std::copy_n(padded, rest.size(), rest.begin());
  }
}

}  // namespace

void detail::encode_bytes(format type, std::span<const float> values, std::span<std::byte> out,
                          overflow mode) {
  const codec& kernels = codec_of(type);
  check_buffers("encode", kernels, values, out);
  encode_padded(kernels, values, out.data(), mode);
}

void detail::decode_bytes(format type, std::span<const std::byte> items, std::span<float> out) {
  const codec& kernels = codec_of(type);
  check_buffers("decode", kernels, out, items);
  decode_padded(kernels, items.data(), out);
}

void error_feedback::encode_bytes(detail::format type, std::span<const float> gradient,
                                  std::span<std::byte> out, overflow mode) {
  if (gradient.size() != residual_.size()) {
    throw error("error_feedback: it was made for gradients of " + std::to_string(residual_.size()) +
                " values, but this one has " + std::to_string(gradient.size()));
  }
  const codec& kernels = detail::codec_of(type);
  check_buffers("error_feedback", kernels, gradient, out);

  // Long enough to hide the calls, and short enough for a fiber's stack.
  constexpr std::size_t chunk = 16 * block_values;
  for (std::size_t start = 0; start < gradient.size(); start += chunk) {
    const std::size_t count = std::min(chunk, gradient.size() - start);
    float* const owed = residual_.data() + start;
    std::byte* const items = out.data() + start / kernels.values_per_item * kernels.item_bytes;
    float sent[chunk];
    for (std::size_t i = 0; i < count; ++i) owed[i] += gradient[start + i];
    encode_padded(kernels, {owed, count}, items, mode);
    decode_padded(kernels, items, {sent, count});
    for (std::size_t i = 0; i < count; ++i) {
      const float lost = owed[i] - sent[i];
      owed[i] = std::abs(lost) <= std::numeric_limits<float>::max() ? lost : 0;
    }
  }
}

}  // namespace lockstep
