#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <system_error>

#include <unistd.h>

namespace lockstep::bench {

/// A file in the system's temporary folder, removed with this object.
class temporary_file {
 public:
  explicit temporary_file(const std::string& extension)
      : path_(std::filesystem::temp_directory_path() / ("lockstep-XXXXXX" + extension)) {
    const int file = mkstemps(path_.data(), static_cast<int>(extension.size()));
    if (file < 0) throw std::system_error(errno, std::generic_category(), "cannot create " + path_);
    close(file);
  }
  ~temporary_file() { unlink(path_.c_str()); }
  temporary_file(const temporary_file&) = delete;
  temporary_file& operator=(const temporary_file&) = delete;

  const std::string& path() const { return path_; }

  /// Fills the file with what `write(stream)` writes.
  template <class Write>
  void fill(Write write) const {
    std::ofstream stream(path_, std::ios::binary);
    write(stream);
    stream.close();
    if (!stream)
      throw std::runtime_error("cannot write " + path_ + "; set TMPDIR to a larger disk");
  }

 private:
  std::string path_;
};

}  // namespace lockstep::bench
