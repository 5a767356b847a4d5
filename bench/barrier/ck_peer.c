#include "ck_peer.h"

#include <ck_barrier.h>
#include <stdlib.h>
#include <string.h>

enum { line_pair = 128, group_size = 4 };

struct member {
  _Alignas(line_pair) ck_barrier_centralized_state_t centralized;
  ck_barrier_combining_state_t combining;
  ck_barrier_dissemination_state_t dissemination;
  ck_barrier_tournament_state_t tournament;
  ck_barrier_mcs_state_t mcs;
};

struct ck_peer {
  _Alignas(line_pair) ck_barrier_centralized_t centralized;
  _Alignas(line_pair) enum ck_kind kind;
  unsigned threads;
  struct member* members;
  ck_barrier_combining_t combining;
  ck_barrier_combining_group_t* groups; /* the root first */
  ck_barrier_dissemination_t* dissemination;
  ck_barrier_dissemination_flag_t** flags;
  ck_barrier_tournament_t tournament;
  ck_barrier_tournament_round_t** rounds;
  ck_barrier_mcs_t* mcs;
};

/* Zeroed memory that shares no cache line with anything else. */
static void* own_lines(size_t count, size_t size) {
  const size_t bytes = (count * size / line_pair + 1) * line_pair;
  void* memory = aligned_alloc(line_pair, bytes);
  if (memory == NULL) abort();
  return memset(memory, 0, bytes);
}

struct ck_peer* ck_peer_new(enum ck_kind kind, unsigned threads) {
  struct ck_peer* peer = own_lines(1, sizeof *peer);
  peer->kind = kind;
  peer->threads = threads;
  peer->members = own_lines(threads, sizeof *peer->members);
  peer->groups = own_lines(threads / group_size + 2, sizeof *peer->groups);
  peer->dissemination = own_lines(threads, sizeof *peer->dissemination);
  peer->flags = (ck_barrier_dissemination_flag_t**)own_lines(threads, sizeof(void*));
  peer->rounds = (ck_barrier_tournament_round_t**)own_lines(threads, sizeof(void*));
  peer->mcs = own_lines(threads, sizeof *peer->mcs);
  for (unsigned i = 0; i < threads; ++i) {
    peer->flags[i] = own_lines(ck_barrier_dissemination_size(threads), sizeof **peer->flags);
    peer->rounds[i] = own_lines(ck_barrier_tournament_size(threads), sizeof **peer->rounds);
  }

  ck_barrier_combining_init(&peer->combining, peer->groups);
  for (unsigned first = 0; first < threads; first += group_size) {
    const unsigned size = threads - first < group_size ? threads - first : group_size;
    ck_barrier_combining_group_init(&peer->combining, &peer->groups[1 + first / group_size], size);
  }
  ck_barrier_dissemination_init(peer->dissemination, peer->flags, threads);
  ck_barrier_tournament_init(&peer->tournament, peer->rounds, threads);
  ck_barrier_mcs_init(peer->mcs, threads);
  for (unsigned i = 0; i < threads; ++i) {
    struct member* member = &peer->members[i];
    member->combining.sense = ~0U;
    ck_barrier_dissemination_subscribe(peer->dissemination, &member->dissemination);
    ck_barrier_tournament_subscribe(&peer->tournament, &member->tournament);
    ck_barrier_mcs_subscribe(peer->mcs, &member->mcs);
  }
  return peer;
}

void ck_peer_free(struct ck_peer* peer) {
  for (unsigned i = 0; i < peer->threads; ++i) {
    free(peer->flags[i]);
    free(peer->rounds[i]);
  }
  free(peer->members);
  free(peer->groups);
  free(peer->dissemination);
  free((void*)peer->flags);
  free((void*)peer->rounds);
  free(peer->mcs);
  free(peer);
}

#define REPEAT(wait)                         \
  for (unsigned i = 0; i < crossings; ++i) { \
    if (before != NULL) before(context, i);  \
    (wait);                                  \
  }                                          \
  break

void ck_peer_cross(struct ck_peer* peer, unsigned index, unsigned crossings,
                   void (*before)(void* context, unsigned crossing), void* context) {
  struct member* self = &peer->members[index];
  const unsigned threads = peer->threads;
  ck_barrier_combining_group_t* group = &peer->groups[1 + index / group_size];
  switch (peer->kind) {
    case ck_centralized:
      REPEAT(ck_barrier_centralized(&peer->centralized, &self->centralized, threads));
    case ck_combining:
      REPEAT(ck_barrier_combining(&peer->combining, group, &self->combining));
    case ck_dissemination:
      REPEAT(ck_barrier_dissemination(peer->dissemination, &self->dissemination));
    case ck_tournament:
      REPEAT(ck_barrier_tournament(&peer->tournament, &self->tournament));
    case ck_mcs:
      REPEAT(ck_barrier_mcs(peer->mcs, &self->mcs));
  }
}
