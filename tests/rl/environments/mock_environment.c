/* A shared object whose table a test can change before Lockstep reads it. Entities arrive one a
 * step, and leave by choosing 1. */
#include <stdlib.h>
#include <string.h>

#include <lockstep/rl/environment_abi.h>

typedef struct queue {
  uint64_t seed, steps;
} queue;

static void report(const queue* now, uint64_t id, lockstep_rl_ending ending,
                   lockstep_rl_scene* scene) {
  const float seen[] = {(float)id, (float)(now->seed % 1000)};
  const uint8_t allowed[] = {1, 1, id % 2};
  const lockstep_rl_entity one = {id, seen, 2, (float)now->steps, ending, allowed, 3};
  scene->report(scene, &one);
}

static const char* create(void** instance) {
  *instance = calloc(1, sizeof(queue));
  return NULL;
}

static const char* reset(void* instance, uint64_t seed, lockstep_rl_scene* scene) {
  *(queue*)instance = (queue){seed, 0};
  report(instance, 0, LOCKSTEP_RL_GOES_ON, scene);
  return NULL;
}

static const char* step(void* instance, const lockstep_rl_action* actions, size_t count,
                        lockstep_rl_scene* scene) {
  queue* now = instance;
  report(now, ++now->steps, LOCKSTEP_RL_GOES_ON, scene);
  for (size_t i = 0; i < count; ++i) report(now, actions[i].id, actions[i].choice == 1, scene);
  if (now->steps == 3) scene->end_episode(scene, LOCKSTEP_RL_TRUNCATED);
  return NULL;
}

static const char* save(void* instance, const void** bytes, size_t* size) {
  *bytes = instance;
  *size = sizeof(queue);
  return NULL;
}

static const char* restore(void* instance, const void* bytes, size_t size) {
  memcpy(instance, bytes, size);
  return NULL;
}

lockstep_rl_environment mock_table = {
    .version = LOCKSTEP_RL_VERSION,
    .observations = 2,
    .choices = 3,
    .entities = 3,
    .has_masks = 1,
    .blocks = 1,
    .create = create,
    .destroy = free,
    .reset = reset,
    .step = step,
    .save = save,
    .restore = restore,
};

const lockstep_rl_environment* lockstep_rl_entry(void) { return &mock_table; }
