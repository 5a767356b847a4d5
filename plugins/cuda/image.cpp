#include "image.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <string>

#include <elf.h>

namespace lockstep::cuda {
namespace {

constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";

struct fatbin_header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t body_bytes;
};

void require_bytes(std::string_view image, std::uint64_t offset, std::uint64_t bytes) {
  if (offset > image.size() || bytes > image.size() - offset) {
    throw failure(LOCKSTEP_INVALID,
                  "the image is cut short, at " + std::to_string(image.size()) + " bytes");
  }
}

template <class Header>
Header header_of(std::string_view image) {
  Header header{};
  require_bytes(image, 0, sizeof header);
  image.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

// The driver is not told an image's size, and would read past the end of a truncated one.
void require_whole(std::string_view image) {
  if (image.starts_with(ELFMAG)) {
    const auto elf = header_of<Elf64_Ehdr>(image);
    require_bytes(image, elf.e_shoff, std::uint64_t{elf.e_shnum} * elf.e_shentsize);
    require_bytes(image, elf.e_phoff, std::uint64_t{elf.e_phnum} * elf.e_phentsize);
  } else if (image.starts_with(fatbin_magic)) {
    const auto fatbin = header_of<fatbin_header>(image);
    require_bytes(image, fatbin.header_bytes, fatbin.body_bytes);
  } else if (image.find(".version") == std::string_view::npos) {
    throw failure(LOCKSTEP_INVALID, "the image is not a cubin, a fatbin or PTX");
  }
}

}  // namespace

owned_module load_image(CUcontext context, std::string_view image) {
  require_whole(image);
  const std::string aligned_and_terminated(image);

  return {context, [&](CUmodule* loaded) {
            std::array<char, 8192> log{};
            std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
            // An option's number is passed in place of a pointer.
            std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size() - 1)};
            const CUresult result =
                driver().cuModuleLoadDataEx(loaded, aligned_and_terminated.c_str(), options.size(),
                                            options.data(), values.data());
            if (result == CUDA_SUCCESS) return;
            const failure cause = failure_of(result, "loading an image");
            throw failure(cause.status(),
                          cause.what() + std::string(log[0] != '\0' ? "\n" : "") + log.data());
          }};
}

}  // namespace lockstep::cuda
