// Races ranks on fibers, mailboxes and puts against their peers.

#include <vector>

#include "races.hpp"

int main(int argc, char** argv) {
  using namespace lockstep::bench;
  return run_races("Fibers and messages, beside Boost.Fiber, threads and OpenMP.", argc, argv, [] {
    return std::vector{thousand_ranks(), cost_per_rank(), small_messages(), heat_equation()};
  });
}
