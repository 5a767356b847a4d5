#pragma once

#include <optional>
#include <string>

#include <lockstep/rl/environment.hpp>

namespace lockstep::cli {

bool is_built_in(const std::string& name);

/// The one that the user named on the command line. An unknown name is a `usage_error`, which
/// suggests the likeliest.
rl::environment choose_environment(const std::string& name);

/// Loading a shared object runs its code, so a path that a file gives is not reason enough. This
/// also has what a file from elsewhere could not know: where and when this machine stored it.
struct shared_object {
  std::string path;   ///< Absolute.
  std::string stamp;  ///< Its device, inode and change time.

  /// Nothing for a built-in environment's name, or a missing file.
  static std::optional<shared_object> named(const std::string& name);

  /// Whether it is still that very file, and belongs to this user or to root.
  bool is_trusted() const;
};

/// "4 observations and 2 choices".
std::string in_words(const rl::spaces& shape);

}  // namespace lockstep::cli
