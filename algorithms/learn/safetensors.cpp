#include <algorithm>
#include <bit>
#include <cerrno>
#include <functional>
#include <optional>
#include <system_error>
#include <utility>

#include <nlohmann/json.hpp>

#include <lockstep/error.hpp>
#include <lockstep/learn/detail/safetensors.hpp>

#include "os/draft_file.hpp"

namespace lockstep::learn::detail {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

/// Room for about ten thousand tensors. Parsed, JSON can take a hundred times its size.
constexpr std::uint64_t most_header_bytes = 1 << 20;
constexpr const char* metadata_key = "__metadata__";

template <tensor_element T>
constexpr const char* type_name = std::same_as<T, float>    ? "F32"
                                  : std::same_as<T, double> ? "F64"
                                                            : "I64";

/// Nothing if it overflows.
std::optional<std::size_t> bytes_of(const tensor_shape& shape, std::size_t element_size) {
  std::size_t bytes = element_size;
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) return std::nullopt;
  }
  return bytes;
}

/// Short and printable, whatever a file holds.
std::string excerpt(const json& value) {
  const std::string text = value.dump(-1, ' ', true, json::error_handler_t::replace);
  return text.size() <= 60 ? text : text.substr(0, 57) + "...";
}

bool is_list_of_counts(const json& list) {
  return list.is_array() && std::ranges::all_of(list, &json::is_number_unsigned);
}

void replace_file(const std::filesystem::path& file,
                  std::span<const std::span<const std::byte>> pieces) {
  const std::string failure = "cannot write " + file.string() + ": ";
  try {
    // Renaming would put a file in the place of a device or a pipe.
    if (exists(file) && !is_regular_file(file)) throw error(failure + "it is not a file");
    support::draft_file draft(file);
    for (const auto piece : pieces) draft.append(piece);
    draft.commit();
  } catch (const std::system_error& cause) {
    throw error(failure + cause.code().message());
  }
}

}  // namespace

std::string as_metadata(const std::vector<std::string>& names) {
  return json(names).dump(-1, ' ', false, json::error_handler_t::replace);
}

std::optional<std::vector<std::string>> names_of(const std::string& metadata) {
  const json list = json::parse(metadata, nullptr, /*allow_exceptions=*/false);
  if (!list.is_array() || !std::ranges::all_of(list, &json::is_string)) return std::nullopt;
  return list.get<std::vector<std::string>>();
}

std::size_t size_in_header(const std::string& metadata) {
  return json(metadata).dump(-1, ' ', false, json::error_handler_t::replace).size();
}

template <tensor_element T>
void safetensors_writer::add(const std::string& name, const tensor_shape& shape,
                             std::span<const T> values) {
  const auto bytes = std::as_bytes(values);
  if (bytes_of(shape, sizeof(T)) != bytes.size()) {
    throw error("tensor " + excerpt(name) + " has " + std::to_string(values.size()) +
                " values, but the shape " + excerpt(shape));
  }
  if (name == metadata_key || tensors_.contains(name)) {
    throw error("the tensor name " + excerpt(name) + " is taken");
  }
  tensors_[name] = {type_name<T>, sizeof(T), shape, {bytes.begin(), bytes.end()}};
}

void safetensors_writer::save(const std::filesystem::path& file) const {
  json entries = {{metadata_key, metadata}};
  std::vector<std::span<const std::byte>> pieces;
  std::size_t offset = 0;
  // With the widest first and a padded header, every tensor is aligned for those who map the file.
  for (const std::size_t width : {sizeof(double), sizeof(float)}) {
    for (const auto& [name, each] : tensors_) {
      if (each.element_size != width) continue;
      entries[name] = {{"dtype", each.type},
                       {"shape", each.shape},
                       {"data_offsets", {offset, offset + each.bytes.size()}}};
      offset += each.bytes.size();
      pieces.emplace_back(each.bytes);
    }
  }
  std::string header = entries.dump(-1, ' ', false, json::error_handler_t::replace);
  while (header.size() % sizeof(double) != 0) header += ' ';
  const std::uint64_t length = header.size();
  if (length > most_header_bytes) {
    throw error("cannot write " + file.string() + ": its header would be over 1 MiB");
  }
  pieces.insert(pieces.begin(),
                {std::as_bytes(std::span(&length, 1)), std::as_bytes(std::span(header))});
  replace_file(file, pieces);
}

safetensors_reader::safetensors_reader(const std::filesystem::path& file) : name_(file.string()) {
  // The size comes first, since it refuses a pipe, which opening would wait for.
  std::error_code failure;
  const std::uint64_t size = std::filesystem::file_size(file, failure);
  if (failure) refuse(failure == std::errc::not_supported ? "it is not a file" : failure.message());
  stream_.open(file, std::ios::binary);
  if (!stream_) refuse(std::generic_category().message(errno));

  parse_header(read_header(size));
  check_tiling(size - data_offset_);
}

std::string safetensors_reader::read_header(std::uint64_t file_size) {
  if (file_size == 0) refuse("it is empty");
  std::uint64_t length = 0;
  char first = 0;
  if (file_size > sizeof length) {
    read_bytes(0, &length, sizeof length);
    read_bytes(sizeof length, &first, 1);
  }
  if (first != '{') refuse("it is not a safetensors file");
  if (length > file_size - sizeof length) refuse("it is damaged or cut short, inside its header");
  if (length > most_header_bytes) refuse("its header is over 1 MiB");

  std::string header(length, '\0');
  read_bytes(sizeof length, header.data(), header.size());
  data_offset_ = sizeof length + length;
  return header;
}

void safetensors_reader::parse_header(const std::string& header) {
  json entries = json::parse(header, nullptr, /*allow_exceptions=*/false);
  if (!entries.is_object()) refuse("it is damaged: its header is not JSON");
  for (const auto& item : entries.items()) {
    json& entry = item.value();
    const auto require = [&](bool holds) {
      if (!holds) refuse("it is damaged: its header's " + excerpt(item.key()) + " is malformed");
    };
    if (item.key() == metadata_key) {
      if (entry.is_null()) continue;
      require(entry.is_object() && std::ranges::all_of(entry, &json::is_string));
      entry.get_to(metadata_);
      continue;
    }
    require(entry.is_object());
    const json& offsets = entry["data_offsets"];
    require(entry["dtype"].is_string() && is_list_of_counts(entry["shape"]) &&
            is_list_of_counts(offsets) && offsets.size() == 2 && offsets[0] <= offsets[1]);
    tensors_[item.key()] = {entry["dtype"].get<std::string>(), entry["shape"].get<tensor_shape>(),
                            offsets[0].get<std::uint64_t>(), offsets[1].get<std::uint64_t>()};
  }
}

void safetensors_reader::check_tiling(std::uint64_t data_size) const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> extents;
  extents.reserve(tensors_.size());
  for (const auto& [name, each] : tensors_) extents.emplace_back(each.begin, each.end);
  std::ranges::sort(extents);

  std::uint64_t covered = 0;
  for (const auto& [begin, end] : extents) {
    if (begin != covered) refuse("it is damaged: its tensors overlap or leave a gap");
    covered = end;
  }
  if (covered == data_size) return;
  refuse(std::string(covered > data_size ? "it is cut short" : "it is too long") + ": it has " +
         std::to_string(data_size) + " bytes of tensors, and its header lists " +
         std::to_string(covered));
}

template <tensor_element T>
std::vector<T> safetensors_reader::read(const std::string& name, const tensor_shape& expected) {
  const tensor& found = find(name);
  const auto mismatch = [&](const json& is, const json& should_be) {
    refuse("tensor " + excerpt(name) + " is " + excerpt(is) + ", not " + excerpt(should_be));
  };
  if (found.type != type_name<T>) mismatch(found.type, type_name<T>);
  if (found.shape != expected) mismatch(found.shape, expected);
  const std::uint64_t size = found.end - found.begin;
  if (bytes_of(found.shape, sizeof(T)) != size) {
    refuse("it is damaged: the size of tensor " + excerpt(name) + " does not fit its shape");
  }
  std::vector<T> values(size / sizeof(T));
  read_bytes(data_offset_ + found.begin, values.data(), size);
  return values;
}

void safetensors_reader::refuse(const std::string& cause) const {
  throw error("cannot load " + name_ + ": " + cause);
}

const safetensors_reader::tensor& safetensors_reader::find(const std::string& name) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) refuse("it has no tensor " + excerpt(name));
  return found->second;
}

void safetensors_reader::read_bytes(std::uint64_t offset, void* out, std::size_t size) {
  stream_.seekg(static_cast<std::streamoff>(offset));
  stream_.read(static_cast<char*>(out), static_cast<std::streamsize>(size));
  if (!stream_) refuse("reading failed after byte " + std::to_string(offset));
}

template void safetensors_writer::add(const std::string&, const tensor_shape&,
                                      std::span<const float>);
template void safetensors_writer::add(const std::string&, const tensor_shape&,
                                      std::span<const double>);
template void safetensors_writer::add(const std::string&, const tensor_shape&,
                                      std::span<const std::int64_t>);
template std::vector<float> safetensors_reader::read(const std::string&, const tensor_shape&);
template std::vector<double> safetensors_reader::read(const std::string&, const tensor_shape&);
template std::vector<std::int64_t> safetensors_reader::read(const std::string&,
                                                            const tensor_shape&);

}  // namespace lockstep::learn::detail
