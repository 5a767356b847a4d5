/* The sleep and wake protocol of `sleepers` (include/lockstep/detail/wait.hpp), under a barrier
 * that three threads cross twice while a fourth may abort it. Each statement is one seq_cst
 * operation. A lost wake-up shows as an invalid end state.
 *
 * Each of these breaks the protocol, and the checker must then find an error:
 *   CHECK_BEFORE_FLAG   the sleeper reads the condition before it raises the flag
 *   WAKE_BEFORE_STORE   the waker reads the flag before its store is visible, as a CPU may do
 *                       when the two are not ordered
 *   NO_WAKE_COUNT       the waker lowers the flag without counting the wake-up
 */

#define THREADS 3
#define PHASES 2

byte arrived;
byte phase;
bool broken;
byte word; /* bit 0: someone is asleep; above it, the count of wake-ups */
bool in_futex[THREADS];

#define ready (phase != awaited || broken)

inline wake_all() {
  seen = word;
  if
  :: seen & 1 ->
#ifdef NO_WAKE_COUNT
    atomic { won = (word == seen); word = (won -> seen - 1 : word) };
#else
    atomic { won = (word == seen); word = (won -> seen + 1 : word) };
#endif
    if
    :: won -> d_step { in_futex[0] = false; in_futex[1] = false; in_futex[2] = false }
    :: else
    fi
  :: else
  fi
}

inline raise_flag() {
  seen = word;
  if
  :: !(seen & 1) -> atomic { word = word | 1; seen = word }
  :: else
  fi
}

inline sleep() {
  do
  ::
#ifdef CHECK_BEFORE_FLAG
    if :: ready -> break :: else fi;
    raise_flag();
#else
    raise_flag();
    if :: ready -> break :: else fi;
#endif
    in_futex[_pid] = (word == seen); /* the kernel compares and queues in one step */
    !in_futex[_pid]
  od
}

active [THREADS] proctype participant() {
  byte crossings, awaited, seen;
  bool won, is_last;
  do
  :: crossings == PHASES || broken -> break
  :: else ->
    atomic { awaited = phase; arrived++; is_last = (arrived == THREADS) };
    if
    :: is_last ->
#ifdef WAKE_BEFORE_STORE
      wake_all();
      atomic { arrived = 0; phase++ }
#else
      atomic { arrived = 0; phase++ };
      wake_all()
#endif
    :: else -> sleep()
    fi;
    crossings++;
    assert(broken || phase == crossings)
  od
}

active proctype aborter() {
  byte seen;
  bool won;
  if
  :: broken = true; wake_all()
  :: skip
  fi
}
