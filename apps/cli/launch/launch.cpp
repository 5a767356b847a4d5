#include "launch.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <optional>
#include <thread>
#include <vector>

#include <dlfcn.h>
#include <fmt/core.h>

#include <lockstep/error.hpp>
#include <lockstep/process_group.hpp>

#include "launch/launcher.hpp"
#include "launch/module.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

struct launched_job {
  launch place;
  std::optional<process_group> workers;
  std::optional<process_group> judges;  // still works when the other has failed
  bool has_failed = false;
};

/// A process is part of one job, whichever command asks.
launched_job& this_job() {
  static launched_job only;
  return only;
}

[[noreturn]] void refuse_launch(const std::string& reason) {
  throw error(fmt::format(
      "this is one of several processes ({}), but {}. To run each alone, set LOCKSTEP_MPI=0.",
      this_job().place.evidence, reason));
}

auto load_bridge() {
  const std::filesystem::path file =
      (std::filesystem::read_symlink("/proc/self/exe").parent_path() / LOCKSTEP_MPI_MODULE)
          .lexically_normal();
  if (!std::filesystem::exists(file)) {
    refuse_launch(
        fmt::format("{} is missing; install lockstep-mpi, or build Lockstep where MPI is installed",
                    file.string()));
  }
  // Global, because MPI's own plug-ins may look for its symbols there.
  void* const module = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const entry = module != nullptr ? dlsym(module, "lockstep_join_world") : nullptr;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread
  if (entry == nullptr) refuse_launch(fmt::format("MPI cannot be loaded: {}", dlerror()));
  return reinterpret_cast<decltype(&lockstep_join_world)>(entry);
}

/// An `ending` as it travels.
struct last_words {
  exit_status status = done;
  std::array<char, 2044> complaint = {};

  std::string_view text() const noexcept { return complaint.data(); }
};

/// Those who only heard of a failure quote it, so its source has the shortest words.
std::size_t source_of_failure(const std::vector<last_words>& all) {
  const auto failing = std::ranges::find_if(all, &last_words::status);
  auto source = failing;
  for (auto each = failing; each != all.end(); ++each) {
    const bool is_quoted = each->text().size() < source->text().size() &&
                           source->text().find(each->text()) != std::string_view::npos;
    if (each->status != done && is_quoted) source = each;
  }
  return static_cast<std::size_t>(source - all.begin());
}

exit_status agree_on(const ending& own, process_group& judges) {
  if (judges.all_reduce(int{own.status}, max) == done) return done;
  last_words mine{.status = own.status};
  own.complaint.copy(mine.complaint.data(), mine.complaint.size() - 1);
  std::vector<last_words> all(judges.size());
  judges.all_gather(std::span(&std::as_const(mine), 1), std::span(all));

  const std::size_t source = source_of_failure(all);
  const auto is_same = [&](const last_words& each) { return each.text() == all[source].text(); };
  if (source == judges.id() && !own.complaint.empty()) {
    complain(std::ranges::all_of(all, is_same)
                 ? own.complaint
                 : fmt::format("process {}: {}", source, own.complaint));
  }
  judges.barrier();  // the launcher ends all as soon as one has exited
  return all[source].status;
}

}  // namespace

process_group* launched_group() {
  std::optional<process_group>& workers = this_job().workers;
  return workers ? &*workers : nullptr;
}

bool is_first_process() { return this_job().place.id == 0; }

void join_launched_group() {
  // A process that has failed does not keep its cause from the user for longer.
  static constexpr std::chrono::seconds patience_after_failure(10);
  launched_job& job = this_job();
  job.place = find_launch();
  if (job.place.size == 1) return;

  const auto join_world = load_bridge();
  const auto give_up_if_failed = [&job](std::chrono::duration<double> waited) {
    if (job.has_failed && waited > patience_after_failure) throw error("the others go on");
  };
  std::optional<process_group> joined;
  join_world(joined, {.while_waiting = give_up_if_failed});
  if (const std::size_t found = joined ? joined->size() : 0; found != job.place.size) {
    refuse_launch(fmt::format(
        "MPI sees {}; use the mpirun of the MPI that Lockstep was built with, or srun --mpi=pmix",
        counted(found, "process", "processes")));
  }
  job.judges = std::move(joined);
  join_world(job.workers, {});
  job.place.id = launched_group()->id();
}

exit_status conclude(const ending& own) noexcept {
  // Without MPI to agree through, this lets the first process speak and the launcher end the rest.
  constexpr std::chrono::seconds head_start(3);
  launched_job& job = this_job();
  job.has_failed = own.status != done;
  if (job.workers && job.has_failed) job.workers->fail(own.complaint);
  job.workers.reset();

  std::string complaint = own.complaint;
  if (job.judges) {
    try {
      return agree_on(own, *job.judges);
    } catch (const std::exception& failure) {
      complaint = fmt::format("process {}: {}", job.place.id,
                              job.has_failed ? own.complaint : failure.what());
    }
  } else if (job.has_failed && !is_first_process()) {
    std::this_thread::sleep_for(head_start);
  }
  if (!complaint.empty()) complain(complaint);
  return job.judges && !job.has_failed ? failed : own.status;
}

}  // namespace lockstep::cli
