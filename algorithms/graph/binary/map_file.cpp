#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <sys/mman.h>
#include <sys/stat.h>

#include "read_binary.hpp"

namespace lockstep::graph {

detail::shared_array<std::byte> map_file(const std::filesystem::path& file) {
  const auto failure = [] {
    return load_error("cannot map it: " + std::generic_category().message(errno), 0);
  };
  const auto close = [](std::FILE* opened) { std::fclose(opened); };
  const std::unique_ptr<std::FILE, decltype(close)> opened(std::fopen(file.c_str(), "re"));
  struct stat status = {};
  if (!opened || fstat(fileno(opened.get()), &status) != 0) throw failure();

  const auto bytes = static_cast<std::size_t>(status.st_size);
  if (bytes == 0) return {};
  void* const start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(opened.get()), 0);
  if (start == MAP_FAILED) throw failure();
  return {{static_cast<const std::byte*>(start), bytes},
          std::shared_ptr<void>(start, [bytes](void* mapped) { munmap(mapped, bytes); })};
}

}  // namespace lockstep::graph
