# What the runtime, the algorithms and the command all need, and users do not. It is a part of the
# runtime's library, so that a program has one copy, but its headers are not installed.
target_sources(lockstep PRIVATE
  os/draft_file.cpp
  os/limits.cpp
  os/yielding.cpp
  tuning/active_tuning.cpp
  tuning/machine_name.cpp
  tuning/tuning_file.cpp)
