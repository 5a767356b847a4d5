/* Concurrency Kit's barriers. Its headers are not valid C++, so their loops are compiled as C. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum ck_kind { ck_centralized, ck_combining, ck_dissemination, ck_tournament, ck_mcs };

struct ck_peer* ck_peer_new(enum ck_kind kind, unsigned threads);
void ck_peer_free(struct ck_peer* peer);

/* Crosses `crossings` times as thread `index`, calling `before` first each time unless it is null.
 */
void ck_peer_cross(struct ck_peer* peer, unsigned index, unsigned crossings,
                   void (*before)(void* context, unsigned crossing), void* context);

#ifdef __cplusplus
}
#endif
