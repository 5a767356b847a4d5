#include "device/plugin_files.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>
#include <string_view>
#include <utility>

#include <dlfcn.h>
#include <link.h>

#include "os/environment.hpp"

#ifndef LOCKSTEP_BIN_TO_LIB
#define LOCKSTEP_BIN_TO_LIB "../lib"
#endif

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> entries_of_plugin_path() {
  std::istringstream list(std::string(support::setting("LOCKSTEP_PLUGIN_PATH")));
  std::vector<fs::path> entries;
  for (std::string entry; std::getline(list, entry, ':');) {
    if (!entry.empty()) entries.emplace_back(entry);
  }
  return entries;
}

std::vector<fs::path> library_path_of(link_map* object) {
  Dl_serinfo size{};
  if (dlinfo(object, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> room(size.dls_size / sizeof(Dl_serinfo) + 1, size);
  if (dlinfo(object, RTLD_DI_SERINFO, room.data()) != 0) return {};
  const Dl_serpath* const first = room.data()->dls_serpath;
  std::vector<fs::path> folders(size.dls_cnt);
  std::transform(first, first + size.dls_cnt, folders.begin(),
                 [](const Dl_serpath& each) { return each.dls_name; });
  return folders;
}

// The shared library and the command have the plug-ins beside them. A subproject's static library
// is linked into programs that lie anywhere, so it puts their folder on those programs' run path.
std::vector<fs::path> installed_folders() {
  Dl_info ignored;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&installed_folders), &ignored, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  if (object == nullptr) return {};

  std::error_code unknown;
  const bool is_program = object->l_name[0] == '\0';
  const fs::path file = is_program ? fs::canonical("/proc/self/exe", unknown) : object->l_name;
  std::vector<fs::path> folders{file.parent_path() / (is_program ? LOCKSTEP_BIN_TO_LIB : "") /
                                "lockstep"};
  for (fs::path& folder : library_path_of(object)) {
    if (folder.filename() == "lockstep") folders.push_back(std::move(folder));
  }
  std::erase_if(folders, [&](const fs::path& folder) {
    return folder.is_relative() || !fs::is_directory(folder, unknown);
  });
  return folders;
}

std::string plugin_name_in(std::string_view file) {
  constexpr std::string_view prefix = "lockstep-";
  constexpr std::string_view suffix = ".so";
  if (!file.starts_with(prefix) || !file.ends_with(suffix)) return {};
  const auto name = file.substr(prefix.size(), file.size() - prefix.size() - suffix.size());
  const bool is_plain =
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos;
  return std::string(is_plain ? name : "");
}

class plugin_search {
 public:
  void look_in(const fs::path& place) {
    if (place.is_relative()) {
      return refuse(place, "LOCKSTEP_PLUGIN_PATH takes only absolute paths");
    }
    std::error_code failure;
    const fs::path real = fs::canonical(place, failure);
    if (failure) return refuse(place, failure.message());
    if (!fs::is_directory(real, failure)) return consider(place);

    std::set<fs::path> libraries;
    for (fs::directory_iterator each(real, failure), end; each != end; each.increment(failure)) {
      if (each->path().extension() == ".so") libraries.insert(each->path());
    }
    if (failure) refuse(place, failure.message());
    for (const fs::path& library : libraries) consider(library);
  }

  std::vector<plugin_file> found() && { return std::move(files_); }

 private:
  void refuse(const fs::path& path, std::string problem) {
    files_.push_back({path, {}, std::move(problem)});
  }

  void consider(const fs::path& path) {
    std::error_code failure;
    const auto is_same = [&](const plugin_file& other) {
      return other.path.filename() == path.filename() && fs::equivalent(other.path, path, failure);
    };
    if (std::ranges::any_of(files_, is_same)) return;

    plugin_file file{path, plugin_name_in(path.filename().string()), {}};
    const auto earlier = std::ranges::find(files_, file.name, &plugin_file::name);
    if (file.name.empty()) {
      file.problem = "a plug-in's file is named lockstep-NAME.so, with NAME of a-z, 0-9 and _";
    } else if (earlier != files_.end()) {
      file.problem = "it is hidden by " + earlier->path.string();
    }
    files_.push_back(std::move(file));
  }

  std::vector<plugin_file> files_;
};

}  // namespace

std::vector<plugin_file> find_plugin_files() {
  plugin_search search;
  for (const fs::path& entry : entries_of_plugin_path()) search.look_in(entry);
  for (const fs::path& folder : installed_folders()) search.look_in(folder);
  return std::move(search).found();
}

}  // namespace lockstep::detail
