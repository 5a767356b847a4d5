// A reduce-scatter for each layer, of floats or of a narrow format with error feedback. Among
// processes it is an all-reduce, since each needs every sum for its own copy of the parameters.
// That moves what gathering the new parameters would, but in the narrow format and behind the
// backward pass.

#include <algorithm>
#include <deque>
#include <string>
#include <type_traits>

#include <lockstep/error_feedback.hpp>
#include <lockstep/narrow.hpp>
#include <lockstep/operations.hpp>

#include "../../learn/layers.hpp"
#include "exchange.hpp"

namespace lockstep::train::detail {
namespace {

template <class Item>
constexpr std::size_t values_in = Item::values_per_item;
template <>
constexpr std::size_t values_in<float> = 1;

template <class Item>
class layered_exchange final : public exchange {
 public:
  layered_exchange(seating& seats, rank_state& state, const learn::mlp_shape& shape,
                   std::span<float> gradient)
      : shards_(seats.shards()),
        home_(seats.home()),
        scatters_(seats.is_in_one_process()),
        gradient_(gradient) {
    for (const learn::detail::layer& each : learn::detail::layers_of(shape)) {
      channel& added = add_channel({each.start, each.stop()});
      if (is_narrow)
        state.keep("residual at " + std::to_string(each.start), added.feedback.residual());
    }
    under_way_.reserve(channels_.size());
  }

  void offer(range layer) override {
    channel& way = *std::ranges::find(channels_, layer.start(), &channel::start);
    if constexpr (is_narrow) {
      way.feedback.encode(gradient_.subspan(layer.start(), layer.size()), way.items);
    }
    // The first layer comes last, with nothing left to overlap. In a blocking call, each slice is
    // added up by the worker that goes on to use it.
    const auto add_up = [&](auto&& calls) {
      const std::span<const std::size_t> counts = way.counts;
      return scatters_ ? calls.reduce_scatter(way.items, way.own_items, counts, sum)
                       : calls.all_reduce(way.items, sum);
    };
    if (layer.start() == 0) {
      add_up(shards_);
    } else {
      under_way_.push_back(add_up(shards_.async()));
    }
  }

  std::span<const range> collect() override {
    for (pending& each : under_way_) each.wait();
    under_way_.clear();
    if constexpr (is_narrow) {
      for (std::size_t i = 0; i < channels_.size(); ++i) {
        decode(channels_[i].own_items, gradient_.subspan(owned_[i].start(), owned_[i].size()));
      }
    }
    return owned_;
  }

  std::uint64_t bytes_sent() const override {
    std::uint64_t bytes = 0;
    for (const channel& each : channels_) bytes += each.items.size_bytes();
    return bytes;
  }

 private:
  static constexpr bool is_narrow = !std::is_same_v<Item, float>;

  struct channel {
    std::size_t start;
    error_feedback feedback;
    std::vector<Item> encoded = {};
    std::span<Item> items = {};  ///< The gradient itself, or else `encoded`.
    std::span<Item> own_items = {};
    std::vector<std::size_t> counts = {};
  };

  channel& add_channel(range layer) {
    channel& added = channels_.emplace_back(
        channel{layer.start(), error_feedback(is_narrow ? layer.size() : 0)});
    if constexpr (is_narrow) {
      added.encoded.resize(encoded_size<Item>(layer.size()));
      added.items = added.encoded;
    } else {
      added.items = gradient_.subspan(layer.start(), layer.size());
    }

    // Ranks own whole blocks of every format, and as a rule whole cache lines.
    constexpr std::size_t block = 32;
    const std::size_t blocks = (layer.size() + block - 1) / block;
    const auto value_at = [&](std::size_t id) {
      return std::min(blocks * id / home_.size() * block, layer.size());
    };
    const auto item_at = [&](std::size_t id) {
      return (value_at(id) + values_in<Item> - 1) / values_in<Item>;
    };
    for (std::size_t id = 0; id < home_.size(); ++id)
      added.counts.push_back(item_at(id + 1) - item_at(id));
    added.own_items = added.items.subspan(item_at(home_.id()), added.counts[home_.id()]);
    owned_.emplace_back(layer.start() + value_at(home_.id()),
                        layer.start() + value_at(home_.id() + 1));
    return added;
  }

  group& shards_;
  const group& home_;
  bool scatters_;
  std::span<float> gradient_;
  std::deque<channel> channels_;
  std::vector<range> owned_;
  std::vector<pending> under_way_;
};

}  // namespace

std::unique_ptr<exchange> dense_exchange(seating& seats, rank_state& state,
                                         const learn::mlp_shape& shape, std::span<float> gradient,
                                         compression::method format) {
  const auto make = [&]<class Item>(Item) -> std::unique_ptr<exchange> {
    return std::make_unique<layered_exchange<Item>>(seats, state, shape, gradient);
  };
  if (format == compression::method::bf16) return make(bfloat16{});
  // A scale for each block spares the search for a loss scale that plain FP8's range would need.
  if (format == compression::method::fp8) return make(mxfp8{});
  if (format == compression::method::mxfp4) return make(mxfp4{});
  return make(float{});
}

}  // namespace lockstep::train::detail
