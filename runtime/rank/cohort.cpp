#include "rank/cohort.hpp"

#include <string>
#include <utility>

#include "rank/async_queue.hpp"
#include "rank/team.hpp"

namespace lockstep::detail {
namespace {

seating seat(const team& players, const ledger& ranks) {
  std::vector<std::size_t> workers;
  workers.reserve(ranks.size());
  for (const std::size_t id : ranks.ids_in_run()) workers.push_back(players.worker_of(id));
  return {players.places(), workers};
}

}  // namespace

cohort::cohort(team& run, std::shared_ptr<ledger> ranks, std::shared_ptr<gateway> gate)
    : players(run),
      calls(std::move(ranks)),
      abroad(gate ? std::make_unique<frontier>(std::move(gate)) : nullptr),
      place(run.places(), seat(run, *calls), run.options(), run.crowd(), run.bell().failure()),
      crews(place.seats.crews()) {
  for (std::size_t index = 0; index < crews.size(); ++index) {
    crews[index].index = index;
    crews[index].ranks = place.seats.ranks_of(index);
    crews[index].base = &run.station_at(place.seats.workers()[index]);
  }
  trace_id();  // so that its first step starts now
}

cohort::~cohort() {
  if (abroad) players.keep_open(std::move(abroad->gate), calls);
}

void cohort::close() noexcept {
  for (const std::size_t seat : range(0, calls->size())) (*calls)[seat].close();
  traced_.close();
  abroad.reset();
}

const std::shared_ptr<async_queue>& cohort::queue() {
  std::call_once(has_queue_, [this] {
    calls->has_twin = true;
    queue_ = std::make_shared<async_queue>(players, *calls, crews.size());
    if (abroad) queue_->go_abroad(abroad->gate);
  });
  return queue_;
}

std::string cohort::deed_of(std::size_t seat) const {
  const rank_record& record = (*calls)[seat];
  return describe(record) + describe_layout(record.call(), place.desks[seat].own);
}

void cohort::fail_by_mismatch(std::size_t witness) {
  const ledger& made = *calls;
  players.fail_by_disagreement(made, witness, [&](std::size_t id) -> std::string {
    return made[id].calls() == made[witness].calls() ? deed_of(id) : "";
  });
}

}  // namespace lockstep::detail
