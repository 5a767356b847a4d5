#include "refusals.hpp"

#include "text/words.hpp"

namespace lockstep::input {

std::string located(const remark& note, const std::filesystem::path& file) {
  return (file == "-" ? "standard input" : file.string()) +
         (note.line > 0 ? ", line " + std::to_string(note.line) : "") + ": " + note.text;
}

load_error explained(const load_error& fault, const std::filesystem::path& file, source* opened) {
  remark cause = {fault.line(), fault.what()};
  if (const auto damage = opened != nullptr ? opened->look_for_damage() : std::nullopt) {
    cause.text =
        cause.line == 0 || cause.text == *damage ? *damage : *damage + " (" + cause.text + ")";
  }
  return {located(cause, file), cause.line};
}

load_error cut_short(const std::string& evidence, std::uint64_t line) {
  return {"the file is cut short: " + evidence + "; download or copy it again", line};
}

std::string extension_of(const std::filesystem::path& file) {
  const std::string last = lower_case(file.extension().string());
  return last == ".gz" ? lower_case(file.stem().extension().string()) : last;
}

}  // namespace lockstep::input
