// Readers throw `load_error` with the bare cause, and `explained` completes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <lockstep/load_error.hpp>

#include "bytes/source.hpp"

namespace lockstep::input {

/// Something to tell the user about a line, or about the whole file if `line` is 0.
struct remark {
  std::uint64_t line = 0;
  std::string text;
};

/// "FILE, line N: text".
std::string located(const remark& note, const std::filesystem::path& file);

/// The refusal with its file and line, and with any damage to the file as its likely cause.
/// `opened` is null if the file could not be opened.
load_error explained(const load_error& fault, const std::filesystem::path& file, source* opened);

/// "the file is cut short: ...", with what to do about it.
load_error cut_short(const std::string& evidence, std::uint64_t line);

/// The file's extension in lower case, not counting a final ".gz".
std::string extension_of(const std::filesystem::path& file);

}  // namespace lockstep::input
