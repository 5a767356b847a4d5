#include "shared_flags.hpp"

namespace lockstep::cli {

runtime_options shared_flags::runtime_options() const {
  lockstep::runtime_options options{.workers = workers, .placement = placement};
  if (topology_file) options.topology = topology::from_xml(*topology_file);
  return options;
}

}  // namespace lockstep::cli
