// The safetensors format: the length of a JSON header, the header, and then the tensors' bytes.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lockstep::learn::detail {

/// F32, F64 and I64.
template <class T>
concept tensor_element =
    std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::int64_t>;

/// The last index varies fastest. A scalar's is empty.
using tensor_shape = std::vector<std::size_t>;

/// Metadata holds only strings, so a list of names is stored as the text of a JSON array.
std::string as_metadata(const std::vector<std::string>& names);
std::optional<std::vector<std::string>> names_of(const std::string& metadata);

/// The bytes of a header that a string of metadata takes.
std::size_t size_in_header(const std::string& metadata);

class safetensors_writer {
 public:
  /// Bytes that are not UTF-8 are stored as U+FFFD.
  std::map<std::string, std::string> metadata;

  /// Copies the values. Throws `error` if they do not fill the shape, or if the name is taken.
  template <tensor_element T>
  void add(const std::string& name, const tensor_shape& shape, std::span<const T> values);

  /// Writes under a temporary name, syncs and renames, so that a failure, which throws `error`,
  /// leaves an older file as it was. A symbolic link is followed and kept.
  void save(const std::filesystem::path& file) const;

 private:
  struct tensor {
    const char* type;
    std::size_t element_size;
    tensor_shape shape;
    std::vector<std::byte> bytes;
  };
  std::map<std::string, tensor> tensors_;
};

/// Reads only what it is asked for. Every failure is an `error` that names the file and the cause.
/// One thread uses it at a time.
class safetensors_reader {
 public:
  /// Reads the header, of at most 1 MiB, and checks that its tensors tile the rest of the file.
  explicit safetensors_reader(const std::filesystem::path& file);

  const std::map<std::string, std::string>& metadata() const noexcept { return metadata_; }
  bool has(const std::string& name) const { return tensors_.contains(name); }
  const tensor_shape& shape(const std::string& name) const { return find(name).shape; }

  /// The tensor must have this type and shape.
  template <tensor_element T>
  std::vector<T> read(const std::string& name, const tensor_shape& expected);

  /// Throws, for a fault that the caller has found in the contents.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  struct tensor {
    std::string type;
    tensor_shape shape;
    std::uint64_t begin;
    std::uint64_t end;
  };

  std::string read_header(std::uint64_t file_size);
  void parse_header(const std::string& header);
  void check_tiling(std::uint64_t data_size) const;
  const tensor& find(const std::string& name) const;
  void read_bytes(std::uint64_t offset, void* out, std::size_t size);

  std::string name_;
  std::ifstream stream_;
  std::uint64_t data_offset_ = 0;
  std::map<std::string, std::string> metadata_;
  std::map<std::string, tensor> tensors_;
};

}  // namespace lockstep::learn::detail
