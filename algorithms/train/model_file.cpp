// A model as safetensors. docs/train-command.md lists the tensors and the metadata.

#include <nlohmann/json.hpp>

#include <lockstep/error.hpp>
#include <lockstep/learn/detail/digest.hpp>
#include <lockstep/learn/detail/network_tensors.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::train {
namespace {

using nlohmann::json;

constexpr const char* model_kind = "lockstep model";
constexpr const char* model_version = "1";

std::string as_json(const std::vector<std::string>& names) {
  return json(names).dump(-1, ' ', false, json::error_handler_t::replace);
}

/// The metadata that decides what the model predicts.
std::map<std::string, std::string> meaning_of(const model& trained) {
  return {{"activation", trained.shape.activation == learn::activation::relu ? "relu" : "tanh"},
          {"answers", as_json(trained.answer_names)},
          {"classes", as_json(trained.classes)},
          {"features", as_json(trained.feature_names)},
          {"task", trained.task == task::classification ? "classification" : "regression"}};
}

/// It is of the contents and not the bytes, so another program may lay the file out anew.
std::string checksum_of(const model& trained) {
  learn::detail::digest all;
  all.add(std::array{trained.hash()});
  for (const auto& [key, value] : meaning_of(trained)) all.add(value);
  return all.hexadecimal();
}

/// The metadata's strings, as what they stand for.
class model_metadata {
 public:
  explicit model_metadata(const learn::safetensors_reader& file) : file_(file) {}

  const std::string& text(const std::string& key) const {
    const auto found = file_.metadata().find(key);
    if (found == file_.metadata().end()) refuse(key, "missing");
    return found->second;
  }

  bool is(const std::string& key, const std::string& one, const std::string& other) const {
    if (text(key) != one && text(key) != other) refuse(key, "neither " + one + " nor " + other);
    return text(key) == one;
  }

  std::vector<std::string> names(const std::string& key) const {
    const json list = json::parse(text(key), nullptr, /*allow_exceptions=*/false);
    if (!list.is_array() || !std::ranges::all_of(list, &json::is_string)) {
      refuse(key, "not a list of names");
    }
    return list.get<std::vector<std::string>>();
  }

 private:
  [[noreturn]] void refuse(const std::string& key, const std::string& fault) const {
    file_.refuse("it is damaged: its metadata's \"" + key + "\" is " + fault);
  }

  const learn::safetensors_reader& file_;
};

}  // namespace

void model::save(const std::filesystem::path& file) const {
  try {
    check(*this);
  } catch (const error& fault) {
    throw error("cannot write " + file.string() + ": " + fault.what());
  }
  learn::safetensors_writer out;
  out.metadata = meaning_of(*this);
  out.metadata.insert(
      {{"kind", model_kind}, {"version", model_version}, {"checksum", checksum_of(*this)}});
  learn::detail::add_network(out, "network", shape, parameters);
  out.add<float>("input_offsets", {shape.inputs}, input_offsets);
  out.add<float>("input_scales", {shape.inputs}, input_scales);
  if (task == train::task::regression) {
    out.add<float>("target_offsets", {shape.outputs}, target_offsets);
    out.add<float>("target_scales", {shape.outputs}, target_scales);
  }
  out.save(file);
}

model model::load(const std::filesystem::path& file) {
  learn::safetensors_reader in(file);
  const model_metadata metadata(in);
  if (!in.metadata().contains("kind") || metadata.text("kind") != model_kind) {
    in.refuse("it holds tensors, but its metadata is not that of a model from 'lockstep train'");
  }
  if (const std::string& version = metadata.text("version"); version != model_version) {
    in.refuse("its format is version " + json(version).dump().substr(0, 20) +
              ", and this Lockstep reads " + model_version + "; use a newer one");
  }

  const bool classifies = metadata.is("task", "classification", "regression");
  model trained{.task = classifies ? train::task::classification : train::task::regression,
                .feature_names = metadata.names("features"),
                .classes = metadata.names("classes"),
                .answer_names = metadata.names("answers")};
  learn::mlp_shape& layers = trained.shape;
  layers.inputs = learn::detail::length_of(in, "input_offsets");
  layers.hidden = learn::detail::layer_widths(in, "network");
  layers.outputs = layers.hidden.back();
  layers.hidden.pop_back();
  layers.activation =
      metadata.is("activation", "relu", "tanh") ? learn::activation::relu : learn::activation::tanh;

  trained.parameters = learn::detail::read_network(in, "network", layers);
  trained.input_offsets = in.read<float>("input_offsets", {layers.inputs});
  trained.input_scales = in.read<float>("input_scales", {layers.inputs});
  if (!classifies) {
    trained.target_offsets = in.read<float>("target_offsets", {layers.outputs});
    trained.target_scales = in.read<float>("target_scales", {layers.outputs});
  }

  try {
    check(trained);
  } catch (const error& fault) {
    in.refuse(std::string("it is damaged: ") + fault.what());
  }
  if (metadata.text("checksum") != "none" && metadata.text("checksum") != checksum_of(trained)) {
    in.refuse(
        "it is damaged: its checksum does not match (if you changed it on purpose, set its "
        "metadata's \"checksum\" to \"none\")");
  }
  return trained;
}

}  // namespace lockstep::train
