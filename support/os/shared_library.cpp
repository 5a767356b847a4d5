#include "os/shared_library.hpp"

#include <cstdint>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>

#include <dlfcn.h>
#include <link.h>

#include <lockstep/error.hpp>

namespace lockstep::support {
namespace {

// The loader waits for ever on a pipe, and maps a library that is cut short only to die of SIGBUS.
void check_library(const std::filesystem::path& file) {
  std::error_code failure;
  const std::uintmax_t size = file_size(file, failure);
  if (failure) throw error("it is not a readable file: " + failure.message());
  std::ifstream in(file, std::ios::binary);
  if (!in) throw error("it cannot be read");
  const auto read = [&](auto& part) {
    return !in.read(reinterpret_cast<char*>(&part), sizeof part).fail();
  };

  ElfW(Ehdr) header{};
  bool is_whole = read(header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    throw error("it is not a shared object; build one with -shared -fPIC");
  }
  // The loader refuses another word size by itself.
  if (is_whole && header.e_phentsize != sizeof(ElfW(Phdr))) return;
  in.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (unsigned left = header.e_phnum; is_whole && left > 0; --left) {
    ElfW(Phdr) segment{};
    is_whole = read(segment) && segment.p_offset + segment.p_filesz <= size;
  }
  if (!is_whole) throw error("it is cut short; copy or build it again");
}

}  // namespace

void* open_shared_library(const std::filesystem::path& file) {
  check_library(file);
  if (void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  std::string_view reason = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread
  const std::string prefix = file.string() + ": ";
  if (reason.starts_with(prefix)) reason.remove_prefix(prefix.size());
  throw error(std::string(reason));
}

}  // namespace lockstep::support
