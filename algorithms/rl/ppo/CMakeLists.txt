target_sources(lockstep_rl PRIVATE
  action_sampler.cpp
  actor.cpp
  actor_critic.cpp
  collector.cpp
  crew.cpp
  dependencies.cpp
  evaluation.cpp
  learner.cpp
  objective.cpp
  options.cpp
  pulses.cpp
  roster.cpp
  roster_state.cpp
  trainer.cpp
  trajectories.cpp)
