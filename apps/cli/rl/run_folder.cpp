#include "run_folder.hpp"

#include <utility>

#include <fmt/core.h>

#include <lockstep/error.hpp>

#include "metrics.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

namespace fs = std::filesystem;

/// A short run makes no system call for its metrics, and a long one does not hoard them.
constexpr std::size_t metrics_block_bytes = 1 << 20;

std::string caption_of(const rl::ppo_options& options) {
  return fmt::format("PPO, {} with {} each, seed {}", counted(options.agents, "agent", "agents"),
                     counted(options.envs, "environment", "environments"), options.seed);
}

}  // namespace

run_folder::run_folder(fs::path folder, bool keeps_old)
    : folder_(std::move(folder)), unwritten_metrics_(metrics_header()) {
  std::error_code failure;
  fs::create_directories(folder_, failure);
  if (failure) {
    throw error(fmt::format("cannot make the folder '{}': {}; choose another --out",
                            folder_.string(), failure.message()));
  }
  for (const auto& [file, name] : {std::pair{&policy_, policy_name},
                                   {&settings_, settings_name},
                                   {&metrics_, metrics_name},
                                   {&curve_, curve_name},
                                   {&log_, log_name}}) {
    if (!keeps_old || !fs::exists(folder_ / name)) file->emplace(folder_ / name, "--out");
  }
}

void run_folder::add_metrics(const rl::progress& update) {
  if (!metrics_) return;
  append_metrics(unwritten_metrics_, update);
  if (unwritten_metrics_.size() < metrics_block_bytes) return;
  metrics_->write(unwritten_metrics_);
  unwritten_metrics_.clear();
}

void run_folder::set_old_aside() const {
  if (!policy_ || !fs::exists(folder_ / policy_name)) return;
  const auto numbered = [&](int number) { return folder_ / fmt::format("earlier-{}", number); };
  int number = 1;
  while (fs::exists(numbered(number))) ++number;
  fs::create_directory(numbered(number));
  for (const char* name : {policy_name, settings_name, metrics_name, curve_name, log_name}) {
    if (fs::exists(folder_ / name)) fs::copy_file(folder_ / name, numbered(number) / name);
  }
  warn(fmt::format("this run did not finish, so the one before it is kept in {}",
                   numbered(number).string()));
}

void run_folder::save(const rl::policy& learnt, const std::string& settings, const agent_log& log,
                      const learning_curve& curve) {
  if (settings_) settings_->write(settings);
  if (metrics_) metrics_->write(unwritten_metrics_);
  if (curve_) curve_->write(as_svg(curve, log.environment, caption_of(log.options)));
  if (log_) log_->write(log.text());
  if (policy_) learnt.save(folder_ / policy_name);
  for (std::optional<output_file>* file : {&log_, &settings_, &metrics_, &curve_}) {
    if (*file) (*file)->commit();
  }
}

fs::path file_in(const fs::path& place, const char* name) {
  std::error_code missing;
  return fs::is_directory(place, missing) ? place / name : place;
}

}  // namespace lockstep::cli
