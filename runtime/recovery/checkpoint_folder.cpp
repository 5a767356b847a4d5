#include "recovery/checkpoint_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <string>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "recovery/checkpoint_file.hpp"

namespace lockstep::detail {
namespace {

constexpr std::string_view checkpoint_prefix = "checkpoint-";
constexpr const char* checkpoint_lock_name = "checkpoint.lock";
constexpr const char* checkpoint_draft_name = "checkpoint.draft";

std::string in_quotes(const std::filesystem::path& path) { return "'" + path.string() + "'"; }

std::string checkpoint_name(std::uint64_t step) {
  constexpr std::size_t width = 10;
  std::string digits = std::to_string(step);
  digits.insert(0, width - std::min(width, digits.size()), '0');
  return std::string(checkpoint_prefix) + digits + ".lsc";
}

/// Their steps, the latest first.
std::vector<std::uint64_t> checkpoints_in(const std::filesystem::path& folder,
                                          std::error_code& failure) {
  std::vector<std::uint64_t> steps;
  for (std::filesystem::directory_iterator at(folder, failure); at != end(at);
       at.increment(failure)) {
    const std::string name = at->path().filename();
    if (!name.starts_with(checkpoint_prefix)) continue;
    std::uint64_t step = 0;
    std::from_chars(name.data() + checkpoint_prefix.size(), name.data() + name.size(), step);
    if (checkpoint_name(step) == name) steps.push_back(step);
  }
  std::ranges::sort(steps, std::greater());
  return steps;
}

}  // namespace

checkpoint_folder::descriptor::descriptor(const std::filesystem::path& file, int flags)
    : number_(open(file.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) throw std::system_error(errno, std::generic_category());
}

checkpoint_folder::descriptor::~descriptor() { close(number_); }

checkpoint_folder::checkpoint_folder(const recovery_options& options)
    : path_(options.folder), kept_(options.checkpoints_kept) {
  try {
    path_ = absolute(path_);  // the program may change its working directory
    claim();
  } catch (const std::system_error& failure) {
    throw checkpoint_error("cannot keep checkpoints in " + in_quotes(path_) + ": " +
                           failure.code().message() + "; choose another folder");
  }
  if (!options.resume && !steps_latest_first().empty()) {
    throw checkpoint_error(in_quotes(path_) +
                           " holds the checkpoints of an earlier run; resume that run, or choose "
                           "another folder");
  }
}

// Closing would not end the lock while a forked child has a copy of the descriptor.
checkpoint_folder::~checkpoint_folder() {
  if (lock_) flock(lock_->number(), LOCK_UN);
}

// The lock ends with its process, however that ends.
void checkpoint_folder::claim() {
  create_directories(path_);
  if (flock(lock_.emplace(path_ / checkpoint_lock_name, O_RDWR | O_CREAT).number(),
            LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw std::system_error(errno, std::generic_category());
    throw checkpoint_error("another run is keeping its checkpoints in " + in_quotes(path_) +
                           "; wait for it to end, or choose another folder");
  }
  // Shows that the folder can be written, and clears away what a killed run was writing.
  const support::draft_file trial(file_of(0), path_ / checkpoint_draft_name);
}

std::filesystem::path checkpoint_folder::file_of(std::uint64_t step) const {
  return path_ / checkpoint_name(step);
}

std::vector<std::uint64_t> checkpoint_folder::steps_latest_first() const {
  std::error_code failure;
  std::vector<std::uint64_t> steps = checkpoints_in(path_, failure);
  if (failure) throw checkpoint_error("cannot list " + in_quotes(path_) + ": " + failure.message());
  return steps;
}

std::uint64_t checkpoint_folder::latest_in(const std::filesystem::path& folder) {
  std::error_code need_not_exist;
  const std::vector<std::uint64_t> steps = checkpoints_in(folder, need_not_exist);
  return steps.empty() ? 0 : steps.front();
}

std::optional<snapshot> checkpoint_folder::read_latest(
    const std::function<void(const recovery_notice&)>& tell) const {
  const std::vector<std::uint64_t> steps = steps_latest_first();
  if (steps.empty()) return std::nullopt;
  for (const std::uint64_t step : steps) {
    try {
      snapshot found = read_checkpoint(file_of(step));
      if (found.step != step || step == 0) throw damaged_checkpoint("its name is not its step");
      return found;
    } catch (const damaged_checkpoint& damage) {
      tell({recovery_notice::kind::damaged, step,
            in_quotes(file_of(step)) + " is damaged (" + damage.what() + ") and is passed over"});
    }
  }
  throw checkpoint_error("every checkpoint in " + in_quotes(path_) +
                         " is damaged; remove them, or choose another folder, to start afresh");
}

void checkpoint_folder::set_aside_after(std::uint64_t step) const {
  for (const std::uint64_t later : steps_latest_first()) {
    if (later <= step) return;
    std::error_code failure;
    rename(file_of(later), file_of(later) += ".damaged", failure);
    if (!failure) continue;
    throw checkpoint_error("cannot rename " + in_quotes(file_of(later)) + ": " + failure.message());
  }
}

void checkpoint_folder::write(const snapshot& state) const {
  try {
    support::draft_file draft(file_of(state.step), path_ / checkpoint_draft_name);
    write_checkpoint(state, draft);
    draft.commit();
    if (fsync(descriptor(path_, O_RDONLY | O_DIRECTORY).number()) != 0 && errno != EINVAL) {
      throw std::system_error(errno, std::generic_category());
    }
  } catch (const std::system_error& failure) {
    const int code = failure.code().value();
    const bool is_full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    throw checkpoint_error("cannot write " + in_quotes(file_of(state.step)) + ": " +
                           failure.code().message() + "; any earlier checkpoints are whole, so " +
                           (is_full ? "make room" : "mend that") + " and resume");
  }

  const std::vector<std::uint64_t> steps = steps_latest_first();
  for (std::size_t at = kept_; at < steps.size(); ++at) {
    std::error_code ignored;  // it is tried again after the next checkpoint
    remove(file_of(steps[at]), ignored);
  }
}

}  // namespace lockstep::detail
