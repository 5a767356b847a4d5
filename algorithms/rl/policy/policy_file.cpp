// A policy as safetensors. docs/rl-command.md lists the tensors and the metadata.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include <lockstep/error.hpp>
#include <lockstep/learn/detail/digest.hpp>
#include <lockstep/learn/detail/network_tensors.hpp>
#include <lockstep/learn/safetensors.hpp>
#include <lockstep/rl/policy.hpp>

namespace lockstep::rl {
namespace {

using learn::safetensors_reader;
using learn::safetensors_writer;
using learn::detail::add_network;
using learn::detail::length_of;
using learn::detail::read_network;

constexpr const char* policy_kind = "lockstep policy";
constexpr std::size_t policy_version = 1;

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

/// The metadata that decides how the policy acts.
std::map<std::string, std::string> acting_metadata(const policy& learnt) {
  const spaces& shape = learnt.spaces;
  return {
      {"activation", learnt.actor_shape.activation == learn::activation::relu ? "relu" : "tanh"},
      {"choices", std::to_string(shape.choices)},
      {"entities", std::to_string(shape.entities)},
      {"has_masks", shape.has_masks ? "true" : "false"},
      {"high", listed(shape.high)},
      {"low", listed(shape.low)},
      {"observations", std::to_string(shape.observations)}};
}

/// It is of the contents and not the bytes, so another program may lay the file out anew.
std::string checksum(const policy& learnt) {
  learn::detail::digest all;
  all.add(learnt.hash());
  for (const auto& [key, value] : acting_metadata(learnt)) all.add(value);
  return all.hexadecimal();
}

std::size_t actor_outputs(const spaces& shape) {
  return shape.is_discrete() ? shape.choices : shape.low.size();
}

/// What `save` and `load` both insist on, so that whatever is saved can be loaded.
void check_parts(const policy& learnt) {
  const spaces& shape = learnt.spaces;
  shape.validate();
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

/// The metadata's strings, as what they stand for.
class policy_metadata {
 public:
  explicit policy_metadata(const safetensors_reader& file) : file_(file) {}

  const std::string& text(const std::string& key) const {
    const auto found = file_.metadata().find(key);
    if (found == file_.metadata().end()) refuse(key, "missing");
    return found->second;
  }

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

  bool is(const std::string& key, const std::string& one, const std::string& other) const {
    if (text(key) != one && text(key) != other) refuse(key, "neither " + one + " nor " + other);
    return text(key) == one;
  }

 private:
  template <class Number>
  Number number(const std::string& key, std::string_view word) const {
    Number value = 0;
    const auto [stop, failure] = std::from_chars(word.begin(), word.end(), value);
    if (failure != std::errc() || stop != word.end()) refuse(key, "not a number");
    return value;
  }

  [[noreturn]] void refuse(const std::string& key, const std::string& fault) const {
    file_.refuse("it is damaged: its metadata's \"" + key + "\" is " + fault);
  }

  const safetensors_reader& file_;
};

}  // namespace

void policy::save(const std::filesystem::path& file) const {
  try {
    check_parts(*this);
  } catch (const error& fault) {
    throw error("cannot write " + file.string() + ": " + fault.what());
  }
  safetensors_writer out;
  out.metadata = acting_metadata(*this);
  out.metadata.insert({{"kind", policy_kind},
                       {"version", std::to_string(policy_version)},
                       {"environment", environment},
                       {"checksum", checksum(*this)}});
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
  if (!in.metadata().contains("kind") || metadata.text("kind") != policy_kind) {
    in.refuse("it holds tensors, but its metadata is not that of a Lockstep policy");
  }
  if (const std::size_t version = metadata.count("version"); version != policy_version) {
    in.refuse("its format is version " + std::to_string(version) + ", and this Lockstep reads " +
              std::to_string(policy_version) + "; use a newer one");
  }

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
  layers.activation =
      metadata.is("activation", "relu", "tanh") ? learn::activation::relu : learn::activation::tanh;

  learnt.actor = read_network(in, "actor", layers);
  learnt.critic = read_network(in, "critic", learnt.critic_shape());
  learnt.log_deviations = in.read<float>("log_deviations", {learnt.spaces.low.size()});
  learnt.observations = read_normaliser(in, "observations");
  learnt.returns = read_normaliser(in, "returns");

  blaming(in, [&] { check_parts(learnt); });
  if (metadata.text("checksum") != "none" && metadata.text("checksum") != checksum(learnt)) {
    in.refuse(
        "it is damaged: its checksum does not match (if you changed it on purpose, set its "
        "metadata's \"checksum\" to \"none\")");
  }
  return learnt;
}

}  // namespace lockstep::rl
