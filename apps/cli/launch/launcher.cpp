#include "launch/launcher.hpp"

#include <array>
#include <charconv>
#include <fstream>
#include <optional>
#include <string_view>

#include <fmt/core.h>
#include <unistd.h>

#include <lockstep/error.hpp>

#include "os/environment.hpp"

namespace lockstep::cli {
namespace {

struct launcher_variables {
  const char* size;
  const char* id;
};

/// The first that is set decides, since an mpirun may itself have been started through Slurm. An
/// sbatch script has SLURM_NTASKS too, but only a step has these.
constexpr std::array<launcher_variables, 3> launchers = {{
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
    {"PMI_SIZE", "PMI_RANK"},  // MPICH and its descendants
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
}};

std::optional<std::size_t> number_in(std::string_view text) {
  std::size_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

template <class Predicate>
std::optional<std::string> entry_of_process(std::size_t pid, std::string_view file, char separator,
                                            const Predicate& is_wanted) {
  std::ifstream entries(fmt::format("/proc/{}/{}", pid, file));
  for (std::string entry; std::getline(entries, entry, separator);) {
    if (is_wanted(entry)) return entry;
  }
  return std::nullopt;
}

/// A child inherits its parent's variables, but the parent has taken that place in the job. So this
/// looks for MPI in each ancestor that was started with them, which the launcher was not.
bool descends_from_mpi_program(const char* id_variable) {
  const std::string mark = fmt::format("{}={}", id_variable, support::setting(id_variable));
  const auto is_mark = [&](std::string_view entry) { return entry == mark; };
  const auto is_mpi = [](std::string_view mapping) {
    return mapping.substr(mapping.rfind('/') + 1).starts_with("libmpi");
  };
  const auto is_parent = [](std::string_view entry) { return entry.starts_with("PPid:\t"); };
  for (auto pid = static_cast<std::size_t>(getppid());
       entry_of_process(pid, "environ", '\0', is_mark);) {
    if (entry_of_process(pid, "maps", '\n', is_mpi)) return true;
    const std::string parent = entry_of_process(pid, "status", '\n', is_parent).value_or("");
    pid = number_in(parent.substr(parent.find('\t') + 1)).value_or(0);
  }
  return false;
}

/// In the shell of `srun --pty`, the step's other tasks are not running this command. A step that
/// is started from that shell inherits the variable, but its tasks have no terminal.
bool is_in_slurm_terminal() {
  if (support::setting("SLURM_PTY_PORT").empty() ||
      !support::setting("OMPI_COMM_WORLD_SIZE").empty()) {
    return false;
  }
  return isatty(STDIN_FILENO) != 0 || isatty(STDOUT_FILENO) != 0 || isatty(STDERR_FILENO) != 0;
}

}  // namespace

launch find_launch() {
  const std::string_view choice = support::setting("LOCKSTEP_MPI");
  if (choice == "0") return {};
  if (!choice.empty() && choice != "1") {
    throw error(fmt::format(
        "LOCKSTEP_MPI is \"{}\"; set it to 0 to run alone, or to 1 to join a launcher's processes",
        choice));
  }
  for (const auto& [size_variable, id_variable] : launchers) {
    const auto size = number_in(support::setting(size_variable));
    const auto id = number_in(support::setting(id_variable));
    if (!size || !id) continue;
    if (*size <= 1) return {};
    if (choice.empty() && (is_in_slurm_terminal() || descends_from_mpi_program(id_variable)))
      return {};
    return {*id, *size, fmt::format("{} is {}", size_variable, *size)};
  }
  return {};
}

}  // namespace lockstep::cli
