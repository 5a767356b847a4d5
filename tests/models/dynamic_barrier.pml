/* The dynamic barrier's protocol (runtime/sync/dynamic_core.hpp): joins and leaves racing the ends
 * of phases, with a quorum of two and without. Each of three members joins at any moment, arrives
 * up to ROUNDS times and leaves at any moment, even between an arrival and its wait. Late members
 * are kept. Each statement is one seq_cst operation. A hang shows as an invalid end state. Tiers,
 * eviction, deadlines and breaking are left out.
 *
 * Each of these breaks the protocol, and the checker must then find an error:
 *   UNMARKED_JOIN     a join does not mark the gate, so the closer may open without it
 *   JOIN_AT_ZERO      a join is counted in a phase that is already closing
 *   UNCLAIMED_SEAT    an arrival checks its seat and then stores, rather than swapping
 *   EARLY_AWAITED     a phase waits for a member that arrived before it began
 *   SILENT_LEAVE      a leave does not look whether it has ended the phase
 */

#define MEMBERS 3
#define QUORUM 2
#define ROUNDS 2
#define NONE 255

/* The gate's word. */
byte phase, awaited;
bool changed;

byte inputs, slack;
bool has_quorum; /* without one, the last arrival at an unchanged gate opens it */

/* Under the mutex, but for `unsettled`. */
bool locked, is_cut;
byte counted;
bool listed[MEMBERS];
byte first[MEMBERS], until[MEMBERS] = NONE, unsettled[MEMBERS] = NONE;
byte last_missed[MEMBERS] = NONE, early_for[MEMBERS] = NONE;

/* For the checks: a bit for each phase that a member arrived in, and that a completion saw it in. */
byte claimed[MEMBERS], summarised[MEMBERS], completed;
byte k;

#define slack_among(n) (has_quorum && (n) > QUORUM -> (n) - QUORUM : 0)
#define lock atomic { !locked -> locked = true }
#define mark_changed atomic { changed = true; now = phase }

inline complete() {
  atomic {
    assert(completed == phase && awaited == 0);
    completed++;
    for (k : 0 .. MEMBERS - 1) {
      if
      :: listed[k] && first[k] <= phase && last_missed[k] != phase ->
        assert(claimed[k] & (1 << phase));
        summarised[k] = summarised[k] | (1 << phase)
      :: else -> assert(!(claimed[k] & (1 << phase)))
      fi
    };
    closes = false; k = 0
  }
}

inline pay() {
  atomic {
    assert(awaited > 0);
    awaited--;
    rest = awaited;
    if
    :: rest == 0 && !changed && !has_quorum -> complete(); phase++; awaited = inputs
    :: rest == 0 && (changed || has_quorum) -> closes = true; was_changed = changed
    :: else
    fi
  }
}

inline cut_if_quorate() {
  if
  :: awaited > 0 && awaited <= slack_among(counted) && !is_cut ->
    atomic { changed = true; is_cut = (phase == now) };
    do
    :: atomic { is_cut && i < MEMBERS && listed[i] && unsettled[i] == now ->
                unsettled[i]++; last_missed[i] = now; i++ };
      pay()
    :: atomic { is_cut && i < MEMBERS && !(listed[i] && unsettled[i] == now) -> i++ }
    :: atomic { !is_cut || i == MEMBERS -> i = 0; break }
    od
  :: else
  fi
}

inline reopen() {
  atomic {
    now = phase + 1; counted = 0; inputs = 0; is_cut = false; was_changed = false;
    for (k : 0 .. MEMBERS - 1) {
      listed[k] = listed[k] && until[k] > now;
      if
      :: listed[k] && first[k] <= now && early_for[k] != now -> counted++; inputs++
      :: listed[k] && first[k] <= now && early_for[k] == now ->
#ifdef EARLY_AWAITED
        inputs++;
#endif
        counted++; was_changed = true
      :: else
      fi
    };
    slack = slack_among(counted); k = 0
  };
  atomic { phase = now; awaited = inputs; changed = was_changed; closes = was_changed && !inputs };
  if :: was_changed && !closes -> cut_if_quorate() :: else fi
}

inline close() {
  do
  :: closes ->
    complete();
    if
    :: atomic { !was_changed && !changed -> assert(awaited == 0); phase++; awaited = inputs }
    :: was_changed || changed -> lock; reopen(); locked = false
    fi
  :: atomic { !closes -> now = 0; rest = 0; was_changed = false; break }
  od
}

inline join() {
  lock;
#ifdef UNMARKED_JOIN
  now = phase;
#else
  mark_changed;
#endif
  if :: !is_cut -> slack = slack_among(counted + 1) :: else fi;
  atomic {
    if
#ifdef JOIN_AT_ZERO
    :: !is_cut ->
#else
    :: !is_cut && (awaited > slack_among(counted) || counted == 0) ->
#endif
      awaited++; counted++; due = now
    :: else -> due = now + 1
    fi
  };
  atomic {
    slack = slack_among(counted);
    listed[me] = true; first[me] = due; unsettled[me] = due; now = 0; locked = false
  }
}

inline claim() { unsettled[me] = due + 1; claimed[me] = claimed[me] | (1 << due); due++ }

inline arrive() {
  if
  :: phase < due ->
    lock;
    mark_changed;
    atomic {
      if :: now < due -> early_for[me] = due; claim(); is_early = true :: else fi;
      locked = false
    }
  :: else
  fi;
  if
  :: atomic { is_early -> is_early = false; took_part = true }
  :: atomic { !is_early && unsettled[me] != due -> due = unsettled[me]; took_part = false }
#ifdef UNCLAIMED_SEAT
  :: !is_early && unsettled[me] == due;
    atomic { now = due; claim(); took_part = true };
#else
  :: atomic { !is_early && unsettled[me] == due -> now = due; claim(); took_part = true };
#endif
    pay();
    if :: has_quorum && !closes && rest <= slack -> lock; cut_if_quorate(); locked = false :: else fi
  fi
}

inline leave() {
  lock;
  atomic { until[me] = unsettled[me]; unsettled[me] = NONE };
  mark_changed;
  listed[me] = until[me] > now && until[me] > first[me];
  if
  :: until[me] <= now ->
    pay();
    atomic { counted--; slack = slack_among(counted) };
#ifdef SILENT_LEAVE
    closes = false
#else
    if
    :: counted == 0 -> closes = false
    :: counted > 0 && !closes -> cut_if_quorate()
    :: else
    fi
#endif
  :: else
  fi;
  locked = false
}

proctype member(byte me) {
  byte due, now, rest, i, rounds;
  bool closes, was_changed, is_early, took_part;
  join();
  do
  :: rounds < (me == 0 -> 1 : ROUNDS) ->
    /* A newcomer or a straggler need not wait before it arrives. */
    atomic { !took_part || phase >= due -> rounds++ };
    arrive();
    close()
  :: break
  od;
  leave();
  close();
  /* Nothing that it handed in is lost. */
  atomic { completed >= until[me] || !listed[me] -> assert(summarised[me] == claimed[me]) }
}

init {
  atomic {
    if :: has_quorum = true :: skip fi;
    run member(0); run member(1); run member(2)
  }
}
