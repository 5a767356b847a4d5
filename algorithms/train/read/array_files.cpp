// What an array is for is told by its file's name: train-images-idx3-ubyte.gz, y_test.npy.

#include <algorithm>
#include <map>

#include "arrays.hpp"
#include "input/text/words.hpp"

namespace lockstep::train::readers {
namespace {

namespace fs = std::filesystem;

enum class array_role : std::uint8_t { none, inputs, answers };

struct array_name {
  array_role role = array_role::none;
  /// The other words, which a file of inputs has in common with that of its answers.
  std::vector<std::string> rest;

  bool has(std::initializer_list<std::string_view> words) const {
    return std::ranges::find_first_of(rest, words) != rest.end();
  }
  auto operator<=>(const array_name&) const = default;
};

array_name parse_array_name(const fs::path& file) {
  const auto is_among = [](std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  const auto is_gap = [](char c) { return c == '-' || c == '_' || c == '.' || c == ' '; };
  const std::string lower = lower_case(file.filename().string());
  array_name name;
  bool is_array = false;
  for (std::string_view text = lower; !text.empty(); take_while(text, is_gap)) {
    const std::string_view word = take_while(text, [&](char c) { return !is_gap(c); });
    if (word == "npy" || word == "ubyte" || word.starts_with("idx")) {
      is_array = true;
    } else if (is_among(word, {"y", "label", "labels", "target", "targets"})) {
      name.role = array_role::answers;
    } else if (is_among(word, {"x", "images", "imgs", "inputs", "features", "data"})) {
      name.role = std::max(name.role, array_role::inputs);
    } else if (word != "gz") {
      name.rest.emplace_back(word);
    }
  }
  return is_array && !lower.starts_with('.') ? name : array_name();
}

/// Of a file that is there both gzipped and not, the plain one.
std::map<array_name, fs::path> arrays_in(const fs::path& folder) {
  std::map<array_name, fs::path> arrays;
  std::error_code failure;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, failure)) {
    const array_name name = parse_array_name(entry.path());
    std::error_code unreadable;
    if (name.role == array_role::none || entry.is_directory(unreadable)) continue;
    const fs::path file = folder / entry.path().filename();
    fs::path& kept = arrays.emplace(name, file).first->second;
    kept = std::min(kept, file);
  }
  if (failure) throw load_error(located({0, "cannot list it: " + failure.message()}, folder), 0);
  return arrays;
}

}  // namespace

folder_inputs inputs_in(const fs::path& folder) {
  const auto refuse = [&](const std::string& cause) {
    throw load_error(located({0, cause}, folder), 0);
  };
  folder_inputs found;
  for (const auto& [name, file] : arrays_in(folder)) {
    if (name.role != array_role::inputs || name.has({"val", "valid", "validation"})) continue;
    std::optional<fs::path>& slot = name.has({"test", "t10k"}) ? found.test : found.training;
    if (slot) {
      refuse("both " + cited(slot->filename().string()) + " and " +
             cited(file.filename().string()) + " could be meant; name the file itself");
    }
    slot = file;
  }
  if (!found.training && !found.test) {
    refuse(
        "this folder has no IDX or .npy files named like train-images-idx3-ubyte or "
        "x_train.npy; name the data's file itself");
  }
  return found;
}

std::optional<fs::path> answers_beside(const fs::path& inputs) {
  array_name name = parse_array_name(inputs);
  if (name.role != array_role::inputs) return std::nullopt;
  name.role = array_role::answers;
  const auto arrays = arrays_in(inputs.parent_path());
  const auto found = arrays.find(name);
  return found == arrays.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace lockstep::train::readers
