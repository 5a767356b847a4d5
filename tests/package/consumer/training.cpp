// Learns the thermostat example, from the shared object that is its argument.
#include <cstdio>

#include <lockstep/rl/trainer.hpp>

int main(int argc, char** argv) {
  namespace rl = lockstep::rl;
  if (argc != 2) return 2;
  lockstep::runtime rt;
  const rl::environment world = rl::find_environment(argv[1]);
  rl::trainer trainer(rt, world,
                      {.steps = 40'000, .hidden = {16}, .learning_rate = 0.01, .gamma = 0.9});
  trainer.train();

  // A room that is left alone scores about -170.
  const double score = rl::evaluate(rt, world, trainer.policy()).mean;
  std::printf("%.1f\n", score);
  return score > -20 ? 0 : 1;
}
