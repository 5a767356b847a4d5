/* The interface between Lockstep and an environment in a shared object, in C99.
 *
 * The shared object exports `lockstep_rl_entry`, and links nothing of Lockstep's. The rules for
 * entities are those of <lockstep/rl/scene.hpp>, and apps/examples/thermostat.c is an example.
 *
 * Versions. A library that was built for one version loads in every Lockstep that has that version
 * or a later one. A later version only appends fields and constants, and Lockstep passes and reads
 * each struct, the items of `actions` among them, as the table's `version` has it. A zero in a new
 * field will mean what its absence did, so initialise structs by name.
 *
 * Errors. A function returns null, or else a message that lasts until that thread's next call.
 * Nothing may throw or exit.
 *
 * Threads. One thread creates, uses and destroys an instance. Other instances run at the same time,
 * on that thread and on others.
 */
#ifndef LOCKSTEP_RL_ENVIRONMENT_ABI_H
#define LOCKSTEP_RL_ENVIRONMENT_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LOCKSTEP_RL_VERSION 1

typedef int32_t lockstep_rl_ending;
enum {
  LOCKSTEP_RL_GOES_ON = 0,
  LOCKSTEP_RL_TERMINATED = 1, /* the task is over, and no more reward could follow */
  LOCKSTEP_RL_TRUNCATED = 2   /* it was stopped, as by a time limit */
};

typedef struct lockstep_rl_action {
  uint64_t id;
  size_t choice;       /* if actions are discrete */
  const float* values; /* if they are continuous */
} lockstep_rl_action;

typedef struct lockstep_rl_entity {
  uint64_t id;
  const float* observation; /* one that terminates may leave it out */
  size_t observation_size;
  float reward;
  lockstep_rl_ending ending;
  const uint8_t* allowed; /* zero forbids a choice; null allows them all */
  size_t allowed_size;
} lockstep_rl_entity;

/* Lockstep's, for the length of one `reset` or `step`. A mistake is raised once that returns. */
typedef struct lockstep_rl_scene lockstep_rl_scene;
struct lockstep_rl_scene {
  /* Once for each entity that acted and once for each newcomer, in any order. It is copied. */
  void (*report)(lockstep_rl_scene* scene, const lockstep_rl_entity* entity);
  /* `how` is the ending of every entity that reports none. */
  void (*end_episode)(lockstep_rl_scene* scene, lockstep_rl_ending how);
};

typedef struct lockstep_rl_environment {
  uint32_t version; /* LOCKSTEP_RL_VERSION; the first field in every version */

  size_t observations;
  size_t choices;     /* for discrete actions */
  size_t action_size; /* for continuous ones, with so many of each bound */
  const float* low;
  const float* high;
  size_t entities;   /* the most that are live; zero for just one, whose ending is the episode's */
  size_t time_limit; /* steps after which an episode is truncated; zero for none */
  uint32_t has_masks;
  uint32_t blocks; /* whether a step waits for something, so that it needs a thread of its own */

  const char* (*create)(void** instance);
  void (*destroy)(void* instance);
  const char* (*reset)(void* instance, uint64_t seed, lockstep_rl_scene* scene);
  /* There is an action for each live entity, in the order of their ids. */
  const char* (*step)(void* instance, const lockstep_rl_action* actions, size_t count,
                      lockstep_rl_scene* scene);

  /* Both or neither. The saved bytes stay the instance's, and last until its next call. `restore`
   * may be called on a new instance in place of `reset`, and its bytes are not aligned. */
  const char* (*save)(void* instance, const void** bytes, size_t* size);
  const char* (*restore)(void* instance, const void* bytes, size_t size);
} lockstep_rl_environment;

/* Returns a table that lasts as long as the library, which is never unloaded. */
__attribute__((visibility("default"))) const lockstep_rl_environment* lockstep_rl_entry(void);

#ifdef __cplusplus
}
#endif
#endif
