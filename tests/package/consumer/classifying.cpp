#include <array>
#include <fstream>

#include <lockstep/train/fit.hpp>
#include <lockstep/train/load.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  namespace train = lockstep::train;
  std::ofstream("signs.csv") << "x,label\n-1,minus\n1,plus\n";
  lockstep::runtime rt;
  const auto data = train::load(rt, std::array{std::filesystem::path("signs.csv")}).training;
  train::model net = train::model::untrained(rt, data, {}, 0);
  train::fit(rt, net, data[0], {.epochs = 50, .learning_rate = 0.1F});
  return train::evaluate(rt, net, data[0]).accuracy == 1 ? 0 : 1;
}
