/* A task that pays for choosing 1. In the process's step number FAULT_AT, what FAULT names goes
 * wrong. It is for one worker, and can be saved if SAVES is set. */
#define _POSIX_C_SOURCE 200809L

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <lockstep/rl/environment_abi.h>

static const char* fault = "";
static long steps_to_fault = 0;

static const char* create(void** instance) {
  *instance = malloc(1);
  return NULL;
}

static void report(float reward, lockstep_rl_scene* scene) {
  const lockstep_rl_entity only = {.observation = &reward, .observation_size = 1, .reward = reward};
  scene->report(scene, &only);
}

static const char* reset(void* instance, uint64_t seed, lockstep_rl_scene* scene) {
  (void)instance;
  (void)seed;
  report(0, scene);
  return NULL;
}

static const char* step(void* instance, const lockstep_rl_action* actions, size_t count,
                        lockstep_rl_scene* scene) {
  (void)instance;
  (void)count;
  const char* const now = --steps_to_fault == 0 ? fault : "";
  if (strcmp(now, "error") == 0) return "the simulator\nfell over";
  if (strcmp(now, "interrupt") == 0) raise(SIGINT);
  if (strcmp(now, "hang-up") == 0) raise(SIGHUP);
  if (strcmp(now, "terminate") == 0) raise(SIGTERM);
  while (strcmp(now, "insist") == 0) {
    raise(SIGTERM);
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
  }
  report(strcmp(now, "nan") == 0 ? NAN : (float)actions->choice, scene);
  return NULL;
}

static const char* save(void* instance, const void** bytes, size_t* size) {
  *bytes = instance;
  *size = 0;
  return NULL;
}

static const char* restore(void* instance, const void* bytes, size_t size) {
  (void)instance;
  (void)bytes;
  return size == 0 ? NULL : "it has no state";
}

const lockstep_rl_environment* lockstep_rl_entry(void) {
  static lockstep_rl_environment table = {.version = LOCKSTEP_RL_VERSION,
                                          .observations = 1,
                                          .choices = 2,
                                          .time_limit = 4,
                                          .create = create,
                                          .destroy = free,
                                          .reset = reset,
                                          .step = step};
  const char* const what = getenv("FAULT");    /* NOLINT(concurrency-mt-unsafe) */
  const char* const when = getenv("FAULT_AT"); /* NOLINT(concurrency-mt-unsafe) */
  if (what != NULL && when != NULL) {
    fault = what;
    steps_to_fault = strtol(when, NULL, 10);
  }
  if (getenv("SAVES") != NULL) { /* NOLINT(concurrency-mt-unsafe) */
    table.save = save;
    table.restore = restore;
  }
  return &table;
}
