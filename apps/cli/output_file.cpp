#include "output_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lockstep/error.hpp>

namespace lockstep::cli {
namespace {

bool is_open_as(const struct stat& file, int descriptor) {
  struct stat open_file = {};
  return fstat(descriptor, &open_file) == 0 && open_file.st_dev == file.st_dev &&
         open_file.st_ino == file.st_ino;
}

}  // namespace

output_file::output_file(std::string name, std::string flag)
    : name_(std::move(name)), flag_(std::move(flag)) {
  struct stat status = {};
  const bool exists = stat(name_.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || name_.empty())) fail(errno);

  is_standard_output_ =
      name_ == "-" || (exists && name_ != "/dev/null" && is_open_as(status, STDOUT_FILENO));
  const bool names_a_descriptor = name_ == "/dev/stderr" || name_.starts_with("/dev/fd/");
  if (is_standard_output_ || names_a_descriptor || (exists && !S_ISREG(status.st_mode))) {
    descriptor_ = is_standard_output_ ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(name_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }

  if (exists && access(name_.c_str(), W_OK) != 0) fail(errno);
  naming_failures([&] { const support::draft_file trial(name_); });
}

output_file::~output_file() {
  if (descriptor_ >= 0) close(descriptor_);
}

void output_file::write(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  naming_failures(
      [&] { descriptor_ >= 0 ? support::write_fully(descriptor_, bytes) : draft().append(bytes); });
}

void output_file::commit() {
  if (descriptor_ < 0) naming_failures([&] { draft().commit(); });
}

support::draft_file& output_file::draft() { return draft_ ? *draft_ : draft_.emplace(name_); }

void output_file::naming_failures(const std::function<void()>& step) const {
  try {
    step();
  } catch (const std::system_error& failure) {
    fail(failure.code().value());
  }
}

void output_file::fail(int code) const {
  throw error(fmt::format("cannot write {}: {}; {}", name_, std::generic_category().message(code),
                          code == ENOENT ? "create its folder first" : "choose another " + flag_));
}

bool promises_other_format(std::string_view extension) {
  constexpr std::array<std::string_view, 15> others{".gz",    ".bz2",     ".xz",   ".zst", ".zip",
                                                    ".gml",   ".graphml", ".xml",  ".net", ".graph",
                                                    ".metis", ".gr",      ".json", ".dot", ".xlsx"};
  return std::ranges::count(others, extension) > 0;
}

}  // namespace lockstep::cli
