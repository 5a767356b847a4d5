target_sources(lockstep_rl PRIVATE
  action_sampler.cpp
  actor.cpp
  actor_critic.cpp
  collector.cpp
  crew.cpp
  evaluation.cpp
  learner.cpp
  objective.cpp
  options.cpp
  pulses.cpp
  roster.cpp
  trainer.cpp
  trajectories.cpp)
