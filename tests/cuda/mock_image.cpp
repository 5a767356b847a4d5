// Reads kernels' signatures from real compiled code, so that launches are checked against them.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <sstream>
#include <string_view>

#include <elf.h>

#include "mock.hpp"

namespace mock {
namespace {

using signatures = std::map<std::string, std::vector<std::size_t>>;

constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";

template <class T>
T read_at(const char* start, std::size_t offset = 0) {
  T value;
  std::memcpy(&value, start + offset, sizeof value);
  return value;
}

// Each record is a form, a tag and 16 bits, which in one form count the bytes that follow.
std::vector<std::size_t> parameters_in(std::string_view records) {
  constexpr char sized_form = 4;
  constexpr char parameter_tag = 0x17;
  std::vector<std::size_t> sizes;
  while (!records.empty()) {
    if (records[1] == parameter_tag) {
      const std::size_t ordinal = read_at<std::uint16_t>(&records[8]);
      sizes.resize(std::max(sizes.size(), ordinal + 1));
      sizes[ordinal] = read_at<std::uint32_t>(&records[12]) >> 18;
    }
    const std::size_t more = records[0] == sized_form ? read_at<std::uint16_t>(&records[2]) : 0;
    records.remove_prefix(4 + more);
  }
  return sizes;
}

signatures in_cubin(const char* cubin) {
  const auto elf = read_at<Elf64_Ehdr>(cubin);
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(cubin, elf.e_shoff + index * sizeof(Elf64_Shdr));
  };
  constexpr std::string_view prefix = ".nv.info.";
  signatures found;
  for (std::size_t index = 0; index < elf.e_shnum; ++index) {
    const Elf64_Shdr each = section(index);
    const std::string name = cubin + section(elf.e_shstrndx).sh_offset + each.sh_name;
    if (!name.starts_with(prefix)) continue;
    found[name.substr(prefix.size())] = parameters_in({cubin + each.sh_offset, each.sh_size});
  }
  return found;
}

// Only for parameters that are numbers or pointers: ".param .u64 name".
signatures in_ptx(const std::string& ptx) {
  signatures found;
  for (std::size_t at = 0; (at = ptx.find(".entry ", at)) != std::string::npos;) {
    at += std::strlen(".entry ");
    const std::size_t open = ptx.find('(', at);
    std::vector<std::size_t>& sizes = found[ptx.substr(at, open - at)];
    std::istringstream list(ptx.substr(open + 1, ptx.find(')', open) - open));
    for (std::string word; list >> word;) {
      if (word == ".param" && list >> word) sizes.push_back(std::stoul(word.substr(2)) / 8);
    }
  }
  return found;
}

}  // namespace

signatures signatures_in(const std::string& image) {
  const std::size_t cubin = image.find(ELFMAG);
  return cubin == std::string::npos ? in_ptx(image) : in_cubin(&image[cubin]);
}

std::string image_at(const char* start) {
  if (std::strncmp(start, fatbin_magic.data(), fatbin_magic.size()) == 0) {
    return {start, read_at<std::uint16_t>(start, 6) + read_at<std::uint64_t>(start, 8)};
  }
  if (std::strncmp(start, ELFMAG, SELFMAG) != 0) return start;
  const auto elf = read_at<Elf64_Ehdr>(start);
  return {start, std::max(elf.e_shoff + elf.e_shnum * sizeof(Elf64_Shdr),
                          elf.e_phoff + elf.e_phnum * sizeof(Elf64_Phdr))};
}

}  // namespace mock
