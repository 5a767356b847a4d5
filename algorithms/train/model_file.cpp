// A model as safetensors. docs/train-command.md lists the tensors and the metadata.

#include <lockstep/error.hpp>
#include <lockstep/learn/detail/network_metadata.hpp>
#include <lockstep/learn/detail/network_tensors.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::train {
namespace {

using learn::detail::as_metadata;

constexpr learn::detail::network_format model_format{.kind = "model", .version = "1"};

learn::detail::network_contents contents_of(const model& trained) {
  return {trained.hash(),
          {{"activation", learn::detail::name_of(trained.shape.activation)},
           {"answers", as_metadata(trained.answer_names)},
           {"classes", as_metadata(trained.classes)},
           {"features", as_metadata(trained.feature_names)},
           {"task", trained.task == task::classification ? "classification" : "regression"}}};
}

std::vector<std::string> names_in(const learn::detail::network_metadata& metadata,
                                  const std::string& key) {
  auto names = learn::detail::names_of(metadata.text(key));
  if (!names) metadata.refuse(key, "not a list of names");
  return *std::move(names);
}

}  // namespace

void model::save(const std::filesystem::path& file) const {
  try {
    check(*this);
  } catch (const error& fault) {
    throw error("cannot write " + file.string() + ": " + fault.what());
  }
  learn::detail::safetensors_writer out;
  describe(out, model_format, contents_of(*this));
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
  learn::detail::safetensors_reader in(file);
  const learn::detail::network_metadata metadata(in, model_format);

  const bool classifies = metadata.is("task", "classification", "regression");
  model trained{.task = classifies ? train::task::classification : train::task::regression,
                .feature_names = names_in(metadata, "features"),
                .classes = names_in(metadata, "classes"),
                .answer_names = names_in(metadata, "answers")};
  learn::mlp_shape& layers = trained.shape;
  layers.inputs = learn::detail::length_of(in, "input_offsets");
  layers.hidden = learn::detail::layer_widths(in, "network");
  layers.outputs = layers.hidden.back();
  layers.hidden.pop_back();
  layers.activation = metadata.activation();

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
  metadata.check_checksum(contents_of(trained));
  return trained;
}

}  // namespace lockstep::train
