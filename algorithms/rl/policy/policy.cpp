#include <array>

#include <lockstep/learn/detail/digest.hpp>
#include <lockstep/rl/policy.hpp>

namespace lockstep::rl {

learn::mlp_shape policy::critic_shape() const {
  learn::mlp_shape shape = actor_shape;
  shape.outputs = 1;
  return shape;
}

std::string policy::hash() const {
  learn::detail::digest all;
  all.add(actor);
  all.add(log_deviations);
  all.add(critic);
  for (const learn::normaliser* seen : {&observations, &returns}) {
    all.add(std::array{seen->count()});
    all.add(seen->mean());
    all.add(seen->variance());
  }
  return all.hexadecimal();
}

}  // namespace lockstep::rl
