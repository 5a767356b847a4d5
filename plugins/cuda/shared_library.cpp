#include "shared_library.hpp"

#include <cstdlib>

#include <dlfcn.h>
#include <link.h>

#include "common/errors.hpp"

namespace lockstep::cuda {

shared_library::shared_library(const char* title, const char* variable,
                               std::vector<std::string> candidates)
    : title_(title) {
  const char* const chosen = secure_getenv(variable);
  if (chosen != nullptr && *chosen != '\0') candidates = {chosen};

  std::string reason;
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;

    // A file that is there and does not load says more than one that is missing.
    const char* const error = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc's is per thread
    std::error_code ignored;
    const bool is_there = candidate.starts_with('/') && std::filesystem::exists(candidate, ignored);
    if (reason.empty() || is_there) reason = error;
  }
  throw plugin::failure(LOCKSTEP_UNAVAILABLE, std::string(title) + " cannot be loaded (" + reason +
                                                  "); install it, or give its path in " + variable);
}

std::filesystem::path shared_library::path() const {
  const link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

void* shared_library::address_of(const char* name) const noexcept { return dlsym(handle_, name); }

void shared_library::throw_too_old(const char* name) const {
  throw plugin::failure(LOCKSTEP_UNAVAILABLE, path().string() + " lacks " + name +
                                                  ", so it is too old or is not " + title_);
}

std::vector<std::string> in_toolkit(std::span<const std::string> sonames) {
  const char* const roots[] = {
      secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"), secure_getenv("CONDA_PREFIX"),
      LOCKSTEP_TOOLKIT,           "/usr/local/cuda",          "/opt/cuda"};
  std::vector<std::string> candidates;
  for (const std::string& soname : sonames) {
    candidates.push_back(soname);
    for (const char* const root : roots) {
      // A relative path would load code from the working directory.
      if (root == nullptr || *root != '/') continue;
      for (const char* const folder : {"lib64", "lib"}) {
        candidates.push_back(std::filesystem::path(root) / folder / soname);
      }
    }
  }
  return candidates;
}

}  // namespace lockstep::cuda
