#include "trace/destination.hpp"

#include <cerrno>
#include <functional>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lockstep/error.hpp>

namespace lockstep::detail::tracing {
namespace {

std::filesystem::path with_infix(std::filesystem::path file, const std::string& infix) {
  return file.replace_extension(infix + file.extension().string());
}

}  // namespace

std::unique_ptr<destination> destination::exactly(const std::filesystem::path& file) {
  auto made = std::make_unique<destination>(file, "choose another file");
  made->claim();
  return made;
}

std::unique_ptr<destination> destination::from_environment(std::string setting) {
  constexpr const char* advice = "set LOCKSTEP_TRACE to another file";
  const std::string process = std::to_string(getpid());
  for (std::size_t at = 0; (at = setting.find("%p", at)) != std::string::npos;) {
    setting.replace(at, 2, process);
  }
  return unclaimed(setting, advice);
}

std::unique_ptr<destination> destination::for_process(std::size_t id) const {
  return unclaimed(with_infix(wish_, "process" + std::to_string(id)), advice_);
}

std::unique_ptr<destination> destination::unclaimed(const std::filesystem::path& file,
                                                    const char* advice) {
  auto made = std::make_unique<destination>(file, advice);
  if (made->claim()) return made;
  auto own =
      std::make_unique<destination>(with_infix(made->path_, std::to_string(getpid())), advice);
  own->wish_ = made->wish_;
  return own;
}

destination::destination(const std::filesystem::path& file, const char* advice)
    : path_(file), advice_(advice) {
  if (file.empty()) throw error("a trace needs the name of a file");
  try {
    path_ = wish_ = std::filesystem::absolute(file);
    if (struct stat old = {}; stat(path_.c_str(), &old) == 0) {
      if (!S_ISREG(old.st_mode)) refuse("it is not a regular file");
      if (access(path_.c_str(), W_OK) != 0) refuse(std::generic_category().message(errno));
    }
    const support::draft_file trial(path_);
  } catch (const std::system_error& failure) {
    refuse(failure.code() == std::errc::no_such_file_or_directory ? "its folder does not exist"
                                                                  : failure.code().message());
  }
}

destination::~destination() {
  if (folder_ >= 0) close(folder_);
}

// Takes a shared lock on one byte of the folder, chosen by the file's name, and says whether nobody
// else has one. Nothing is written, and the lock ends with the process.
bool destination::claim() noexcept {
  folder_ = open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct flock lock = {};
  lock.l_type = F_RDLCK;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(hash_value(path_.filename()) % INT32_MAX);
  lock.l_len = 1;
  if (folder_ < 0 || fcntl(folder_, F_OFD_SETLK, &lock) != 0) return true;
  lock.l_type = F_WRLCK;
  return fcntl(folder_, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK;
}

void destination::write(function_ref<void(const support::draft_file&)> fill) const {
  try {
    support::draft_file file(path_);
    fill(file);
    file.commit();
  } catch (const std::system_error& failure) {
    refuse(failure.code().message());
  }
}

void destination::refuse(const std::string& reason) const {
  throw error("cannot write the trace " + path_.string() + ": " + reason + "; " + advice_);
}

}  // namespace lockstep::detail::tracing
