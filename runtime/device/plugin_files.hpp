// Where plug-ins are looked for, and which file has each name.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::detail {

struct plugin_file {
  std::filesystem::path path;
  std::string name;     ///< From the file's name, if that has the right form.
  std::string problem;  ///< Why it must not be loaded.
};

/// In the order of the search. Only the first file of each name has no problem.
std::vector<plugin_file> find_plugin_files();

}  // namespace lockstep::detail
