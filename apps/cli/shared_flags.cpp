#include "shared_flags.hpp"

#include <filesystem>

#include <lockstep/process_group.hpp>
#include <lockstep/trace.hpp>

#include "launch.hpp"

namespace lockstep::cli {

runtime_options shared_flags::runtime_options() const {
  lockstep::runtime_options options{.workers = workers, .placement = placement};
  if (topology_file) options.topology = topology::from_xml(*topology_file);
  return options;
}

void shared_flags::run(const std::function<void(const shared_flags&)>& command) const {
  if (!trace_file) return command(*this);
  if (trace_file->empty() || *trace_file == "-") {
    throw usage_error("--trace needs the name of a file, and cannot write to standard output");
  }
  std::filesystem::path file = *trace_file;
  if (const process_group* const all = launched_group()) {
    // As the library names them in a run of ranks, which not every command has.
    file.replace_extension("process" + std::to_string(all->id()) + file.extension().string());
  }
  lockstep::trace recording(file);
  command(*this);
  recording.finish();
}

}  // namespace lockstep::cli
