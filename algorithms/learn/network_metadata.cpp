#include <lockstep/learn/detail/digest.hpp>
#include <lockstep/learn/detail/network_metadata.hpp>

namespace lockstep::learn::detail {
namespace {

std::string stored_kind(network_format format) { return std::string("lockstep ") + format.kind; }

std::string checksum_of(const network_contents& contents) {
  digest all;
  all.add(contents.hash);
  for (const auto& [key, value] : contents.meaning) all.add(value);
  return all.hexadecimal();
}

}  // namespace

const char* name_of(activation kind) noexcept { return kind == activation::relu ? "relu" : "tanh"; }

void describe(safetensors_writer& file, network_format format, const network_contents& contents) {
  file.metadata = contents.meaning;
  file.metadata.insert({{"kind", stored_kind(format)},
                        {"version", format.version},
                        {"checksum", checksum_of(contents)}});
}

network_metadata::network_metadata(const safetensors_reader& file, network_format format)
    : file_(file) {
  if (!file.metadata().contains("kind") || text("kind") != stored_kind(format)) {
    file.refuse(std::string("it holds tensors, but its metadata is not that of a Lockstep ") +
                format.kind);
  }
  const std::string& version = text("version");
  if (version == format.version) return;
  if (version.empty() || version.find_first_not_of("0123456789") != std::string::npos) {
    refuse("version", "not a number");
  }
  file.refuse("its format is version " + version.substr(0, 20) + ", and this Lockstep reads " +
              format.version + "; use a newer one");
}

const std::string& network_metadata::text(const std::string& key) const {
  const auto found = file_.metadata().find(key);
  if (found == file_.metadata().end()) refuse(key, "missing");
  return found->second;
}

bool network_metadata::is(const std::string& key, const std::string& one,
                          const std::string& other) const {
  if (text(key) != one && text(key) != other) refuse(key, "neither " + one + " nor " + other);
  return text(key) == one;
}

activation network_metadata::activation() const {
  using enum learn::activation;
  return is("activation", name_of(relu), name_of(tanh)) ? relu : tanh;
}

void network_metadata::check_checksum(const network_contents& contents) const {
  if (text("checksum") == "none" || text("checksum") == checksum_of(contents)) return;
  file_.refuse(
      "it is damaged: its checksum does not match (if you changed it on purpose, set its "
      "metadata's \"checksum\" to \"none\")");
}

void network_metadata::refuse(const std::string& key, const std::string& fault) const {
  file_.refuse("it is damaged: its metadata's \"" + key + "\" is " + fault);
}

}  // namespace lockstep::learn::detail
