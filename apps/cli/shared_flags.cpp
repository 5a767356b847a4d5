#include "shared_flags.hpp"

#include <lockstep/trace.hpp>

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
  lockstep::trace recording(*trace_file);
  command(*this);
  recording.finish();
}

}  // namespace lockstep::cli
