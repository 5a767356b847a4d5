#include "workforce.hpp"

#include <lockstep/process_group.hpp>

#include "launch.hpp"
#include "terminal.hpp"

namespace lockstep::cli {

workforce workforce::of(const runtime& rt) {
  process_group* const all = launched_group();
  if (all == nullptr) return {rt.workers()};
  return {all->all_reduce(rt.workers(), sum), all->size()};
}

std::string workforce::text() const {
  const std::string count = counted(workers, "worker", "workers");
  return processes == 1 ? count : count + " in " + counted(processes, "process", "processes");
}

}  // namespace lockstep::cli
