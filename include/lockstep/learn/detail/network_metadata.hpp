// What the metadata of a model's file and of a policy's have in common.
#pragma once

#include <map>
#include <string>

#include <lockstep/learn/detail/safetensors.hpp>
#include <lockstep/learn/mlp.hpp>

namespace lockstep::learn::detail {

struct network_format {
  const char* kind;  ///< As stored, after "lockstep ".
  const char* version;
};

/// What a file's checksum covers. It is the contents and not the bytes, so another program may lay
/// the file out anew.
struct network_contents {
  std::string hash;                            ///< Of the numbers.
  std::map<std::string, std::string> meaning;  ///< The metadata that decides the results.
};

const char* name_of(activation kind) noexcept;

/// Sets the contents' metadata, the kind, the version and the checksum.
void describe(safetensors_writer& file, network_format format, const network_contents& contents);

/// The metadata's strings, as what they stand for. Every failure is an `error` that names the file.
class network_metadata {
 public:
  /// Refuses a file of another kind or version.
  network_metadata(const safetensors_reader& file, network_format format);

  const std::string& text(const std::string& key) const;
  /// Whether it is `one`. Unless it is that or `other`, the file is refused.
  bool is(const std::string& key, const std::string& one, const std::string& other) const;
  learn::activation activation() const;

  void check_checksum(const network_contents& contents) const;
  [[noreturn]] void refuse(const std::string& key, const std::string& fault) const;

 private:
  const safetensors_reader& file_;
};

}  // namespace lockstep::learn::detail
