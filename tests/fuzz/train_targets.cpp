// Data sets and models. A refusal is a fine answer, and whatever loads must be fit to use.

#include <array>
#include <optional>

#include <lockstep/train/load.hpp>
#include <lockstep/train/predict.hpp>

#include "harness.hpp"

namespace lockstep::fuzz {
namespace {

std::filesystem::path fresh_file(context& shared, const char* name, std::string_view content) {
  remove(shared.folder.path() / name);
  return shared.folder.write(name, content);
}

void require_named(const context& shared, const error& refusal) {
  require(std::string_view(refusal.what()).find(shared.folder.path().native()) != std::string::npos,
          "a refusal names the file");
}

/// A model made for the data must read the same file to the same rows, also once it is saved.
void load_data(context& shared, const std::filesystem::path& file, train::load_options options) {
  options.memory_limit = 1 << 18;
  train::loaded_data loaded;
  try {
    loaded = train::load(shared.rt, std::array{file}, options);
  } catch (const load_error& refusal) {
    return require_named(shared, refusal);
  }
  const train::dataset& data = loaded.training.front();
  train::check(data);
  require(data.rows() > 0, "data has rows");
  if (data.features * data.outputs > 256) return;  // Initialising would slow the fuzzer.

  train::model::untrained(shared.rt, loaded.training, {}, 0).save(shared.folder.path() / "made");
  const train::model made = train::model::load(shared.folder.path() / "made");
  require(made.feature_names == data.feature_names && made.classes == data.classes,
          "names survive being saved");
  const train::dataset again = train::load_for(shared.rt, made, file, options);
  require(
      again.inputs == data.inputs && again.labels == data.labels && again.targets == data.targets,
      "a model reads its own data alike");
}

/// The length of the input picks the options, so that a seed is just a file.
void read_data_table(context& shared, std::string_view input) {
  train::load_options options = {.answers = {"2"}};
  const std::size_t choice = input.size() % 12;
  if (choice == 1) options.answers = {};
  if (choice == 2) options.answers = {"y", "1"};
  if (choice == 3) options.ignored = {"3"};
  if (choice == 4) options.task = train::task::classification;
  if (choice == 5) options.task = train::task::regression;
  if (choice == 6 || choice == 7) options.header = choice == 6;
  if (choice == 8) options.separator = '\t';
  if (choice == 9) options.decimal_mark = ',';
  load_data(shared, fresh_file(shared, "table", input), options);
}

/// The array is read as a table, and then as the answers for four rows.
void read_data_array(context& shared, std::string_view input) {
  const std::filesystem::path file = fresh_file(shared, "array", input);
  load_data(shared, file, {.answers = {"1"}});
  using namespace std::string_view_literals;
  load_data(shared, fresh_file(shared, "four", "\0\0\x08\x01\0\0\0\x04zyxw"sv),
            {.answers = {file}});
}

/// One seed has the checksum "none", so that the checks behind it are reached.
void read_trained_model(context& shared, std::string_view input) {
  const std::filesystem::path file = fresh_file(shared, "model", input);
  train::model loaded;
  try {
    loaded = train::model::load(file);
  } catch (const error& refusal) {
    return require_named(shared, refusal);
  }
  try {
    const train::dataset row{.features = loaded.shape.inputs, .inputs = loaded.input_offsets};
    require(train::predict(shared.rt, {&loaded, 1}, row).values.size() == loaded.shape.outputs,
            "a model that loads can predict");
  } catch (const error& refusal) {
    require(std::string_view(refusal.what()).starts_with("the prediction for row 1"),
            "only overflow stops a prediction");
  }
  loaded.save(file);
  require(train::model::load(file).hash() == loaded.hash(), "a model survives being saved again");
}

}  // namespace

std::vector<target> train_targets() {
  return {{"table", read_data_table},
          {"idx", read_data_array},
          {"npy", read_data_array},
          {"model", read_trained_model}};
}

}  // namespace lockstep::fuzz
