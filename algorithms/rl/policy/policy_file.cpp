// A policy as safetensors. docs/rl-command.md lists the tensors and the metadata.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <lockstep/error.hpp>
#include <lockstep/learn/detail/network_metadata.hpp>
#include <lockstep/learn/detail/network_tensors.hpp>
#include <lockstep/learn/detail/safetensors.hpp>
#include <lockstep/rl/policy.hpp>

namespace lockstep::rl {
namespace {

using learn::detail::add_network;
using learn::detail::length_of;
using learn::detail::read_network;
using learn::detail::safetensors_reader;
using learn::detail::safetensors_writer;

constexpr learn::detail::network_format policy_format{.kind = "policy", .version = "1"};

/// With commas between, and digits enough to read back the same bits.
std::string listed(std::span<const float> numbers) {
  std::string text;
  for (const float number : numbers) {
    std::array<char, 32> digits{};
    if (!text.empty()) text += ',';
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
  return text;
}

learn::detail::network_contents contents_of(const policy& learnt) {
  const spaces& shape = learnt.spaces;
  return {learnt.hash(),
          {{"activation", learn::detail::name_of(learnt.actor_shape.activation)},
           {"choices", std::to_string(shape.choices)},
           {"entities", std::to_string(shape.entities)},
           {"has_masks", shape.has_masks ? "true" : "false"},
           {"high", listed(shape.high)},
           {"low", listed(shape.low)},
           {"observations", std::to_string(shape.observations)}}};
}

std::size_t actor_outputs(const spaces& shape) {
  return shape.is_discrete() ? shape.choices : shape.low.size();
}

/// What `save` and `load` both insist on, so that whatever is saved can be loaded.
void check_parts(const policy& learnt) {
  const spaces& shape = learnt.spaces;
  rl::check(shape);
  const auto fits = [](const learn::normaliser& seen, std::size_t columns) {
    return seen.mean().size() == columns || (seen.mean().empty() && seen.count() == 0);
  };
  if (learnt.actor_shape.inputs != shape.observations ||
      learnt.actor_shape.outputs != actor_outputs(shape) ||
      std::ranges::count(learnt.actor_shape.hidden, std::size_t{0}) > 0 ||
      learnt.actor.size() != learnt.actor_shape.parameters() ||
      learnt.critic.size() != learnt.critic_shape().parameters() ||
      learnt.log_deviations.size() != shape.low.size() ||
      !fits(learnt.observations, shape.observations) || !fits(learnt.returns, 1)) {
    throw error("the policy's arrays do not fit its spaces and layers");
  }
  for (const auto* numbers : {&learnt.actor, &learnt.log_deviations, &learnt.critic}) {
    if (!std::ranges::all_of(*numbers, [](float x) { return std::isfinite(x); })) {
      throw error("the policy holds a NaN or an infinity");
    }
  }
}

/// Runs `make`, and has its complaint name the file.
template <class Make>
auto blaming(const safetensors_reader& file, Make make) {
  try {
    return make();
  } catch (const error& fault) {
    file.refuse(std::string("it is damaged: ") + fault.what());
  }
}

void add_normaliser(safetensors_writer& file, const std::string& name,
                    const learn::normaliser& seen) {
  file.add<std::int64_t>(name + ".count", {}, std::array{static_cast<std::int64_t>(seen.count())});
  file.add(name + ".mean", {seen.mean().size()}, seen.mean());
  file.add(name + ".variance", {seen.variance().size()}, seen.variance());
}

learn::normaliser read_normaliser(safetensors_reader& file, const std::string& name) {
  const std::size_t columns = length_of(file, name + ".mean");
  const auto count = static_cast<std::uint64_t>(file.read<std::int64_t>(name + ".count", {})[0]);
  const auto mean = file.read<double>(name + ".mean", {columns});
  const auto variance = file.read<double>(name + ".variance", {columns});
  return blaming(file, [&] { return learn::normaliser(count, mean, variance); });
}

class policy_metadata : public learn::detail::network_metadata {
 public:
  explicit policy_metadata(const safetensors_reader& file)
      : network_metadata(file, policy_format) {}

  std::size_t count(const std::string& key) const { return number<std::size_t>(key, text(key)); }

  std::vector<float> list(const std::string& key) const {
    std::vector<float> numbers;
    for (std::string_view rest = text(key); !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(','));
      numbers.push_back(number<float>(key, word));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    }
    return numbers;
  }

 private:
  template <class Number>
  Number number(const std::string& key, std::string_view word) const {
    Number value = 0;
    const auto [stop, failure] = std::from_chars(word.begin(), word.end(), value);
    if (failure != std::errc() || stop != word.end()) refuse(key, "not a number");
    return value;
  }
};

}  // namespace

void policy::save(const std::filesystem::path& file) const {
  try {
    check_parts(*this);
  } catch (const error& fault) {
    throw error("cannot write " + file.string() + ": " + fault.what());
  }
  safetensors_writer out;
  describe(out, policy_format, contents_of(*this));
  out.metadata["environment"] = environment;
  add_network(out, "actor", actor_shape, actor);
  add_network(out, "critic", critic_shape(), critic);
  out.add<float>("log_deviations", {log_deviations.size()}, log_deviations);
  add_normaliser(out, "observations", observations);
  add_normaliser(out, "returns", returns);
  out.save(file);
}

policy policy::load(const std::filesystem::path& file) {
  safetensors_reader in(file);
  const policy_metadata metadata(in);

  policy learnt;
  learnt.environment = metadata.text("environment");
  learnt.spaces = {.observations = metadata.count("observations"),
                   .choices = metadata.count("choices"),
                   .low = metadata.list("low"),
                   .high = metadata.list("high"),
                   .entities = metadata.count("entities"),
                   .has_masks = metadata.is("has_masks", "true", "false")};

  learn::mlp_shape& layers = learnt.actor_shape;
  layers.inputs = learnt.spaces.observations;
  layers.hidden = learn::detail::layer_widths(in, "actor");
  layers.hidden.pop_back();
  layers.outputs = actor_outputs(learnt.spaces);
  layers.activation = metadata.activation();

  learnt.actor = read_network(in, "actor", layers);
  learnt.critic = read_network(in, "critic", learnt.critic_shape());
  learnt.log_deviations = in.read<float>("log_deviations", {learnt.spaces.low.size()});
  learnt.observations = read_normaliser(in, "observations");
  learnt.returns = read_normaliser(in, "returns");

  blaming(in, [&] { check_parts(learnt); });
  metadata.check_checksum(contents_of(learnt));
  return learnt;
}

}  // namespace lockstep::rl
