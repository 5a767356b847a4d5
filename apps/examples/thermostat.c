/* An environment in plain C: hold a room at the wanted temperature, whatever the weather.
 *
 *   cc -shared -fPIC $(pkg-config --cflags lockstep) thermostat.c -o thermostat.so
 *   lockstep rl train ./thermostat.so
 */
#include <stdlib.h>
#include <string.h>

#include <lockstep/rl/environment_abi.h>

/* In degrees above the wanted temperature. */
typedef struct room {
  float inside, outside;
} room;

static void report(const room* now, lockstep_rl_scene* scene) {
  const float seen[] = {now->inside, now->outside};
  const float discomfort = now->inside < 0 ? -now->inside : now->inside;
  const lockstep_rl_entity one = {
      .observation = seen, .observation_size = 2, .reward = -discomfort};
  scene->report(scene, &one);
}

static const char* create(void** instance) {
  *instance = malloc(sizeof(room));
  return *instance ? NULL : "out of memory";
}

static const char* reset(void* instance, uint64_t seed, lockstep_rl_scene* scene) {
  room* now = instance;
  /* Every bit of a seed is random, so a few are enough for a start. */
  now->inside = (float)(seed & 255) / 64 - 2;
  now->outside = (float)(seed >> 8 & 255) / 16 - 8;
  report(now, scene);
  return NULL;
}

static const char* step(void* instance, const lockstep_rl_action* actions, size_t count,
                        lockstep_rl_scene* scene) {
  room* now = instance;
  (void)count; /* always 1 for a single entity */
  now->inside += 0.1f * (now->outside - now->inside) + actions[0].values[0];
  report(now, scene);
  return NULL;
}

static const char* save(void* instance, const void** bytes, size_t* size) {
  *bytes = instance;
  *size = sizeof(room);
  return NULL;
}

static const char* restore(void* instance, const void* bytes, size_t size) {
  if (size != sizeof(room)) return "that is not a saved room";
  memcpy(instance, bytes, size);
  return NULL;
}

const lockstep_rl_environment* lockstep_rl_entry(void) {
  static const float most_cooling[] = {-1}, most_heating[] = {1};
  static const lockstep_rl_environment table = {
      .version = LOCKSTEP_RL_VERSION,
      .observations = 2,
      .action_size = 1,
      .low = most_cooling,
      .high = most_heating,
      .time_limit = 50,
      .create = create,
      .destroy = free,
      .reset = reset,
      .step = step,
      .save = save,
      .restore = restore,
  };
  return &table;
}
