// A superstep of PageRank on one device's part of a graph, in the portable dialect: `update_tasks`,
// then `finish`, then `pack` if other devices need some of the shares.
//
// schedule.hpp describes the tasks and their quads. The host defines REAL, GROUP and SLICE.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef REAL real;

// What a superstep uses only once should not push the shares out of the caches.
#ifdef __CUDACC__
#define LOAD_ONCE(at) __ldcs(at)
#define STORE_ONCE(at, value) __stcs(at, value)
#else
#define LOAD_ONCE(at) (*(at))
#define STORE_ONCE(at, value) (*(at) = (value))
#endif

#define WHOLE_GROUP __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// As in schedule.hpp.
typedef struct {
  ulong first_quad;
  uint first_row;
  uint rows;
  uint lanes;
  uint depth;
} task;

// As in update_rule.hpp.
typedef struct {
  double base;
  double damping;
  real accuracy;
  real negligible;
} update_rule;

typedef struct {
  double sink_rank;
  real change;
  uint moving;
} totals;

// As in exact_totals.hpp.
typedef struct {
  ulong high;
  ulong low;
} fixed_point;

typedef struct {
  fixed_point sink_rank;
  fixed_point change;
  ulong moving;
} exact_totals;

// The part's own vertices, by row.
typedef struct {
  __global const real* fractions;
  __global real* ranks;
  __global real* next_shares;
} vertices;

static inline totals add(totals a, totals b) {
  const totals both = {a.sink_rank + b.sink_rank, a.change + b.change, a.moving + b.moving};
  return both;
}

static inline fixed_point to_fixed_point(double value) {
  const double scaled = value * 0x1p60;
  const double whole = trunc(scaled);
  const fixed_point result = {(ulong)whole, (ulong)((scaled - whole) * 0x1p32)};
  return result;
}

static inline exact_totals to_exact(totals some) {
  const exact_totals result = {to_fixed_point(some.sink_rank), to_fixed_point(some.change),
                               some.moving};
  return result;
}

static inline exact_totals add_exact(exact_totals a, exact_totals b) {
  const exact_totals both = {
      {a.sink_rank.high + b.sink_rank.high, a.sink_rank.low + b.sink_rank.low},
      {a.change.high + b.change.high, a.change.low + b.change.low},
      a.moving + b.moving};
  return both;
}

// Leaves in thread 0's `mine` the sum of the whole group's. It takes two barriers, where a binary
// tree's eight would be slow on a CPU. A macro, since no function can take a local array.
#define SUM_OVER_GROUP(mine, scratch, plus)                                           \
  do {                                                                                \
    const uint me = get_local_id(0);                                                  \
    scratch[me] = mine;                                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                     \
    if (me < SLICE) {                                                                 \
      for (uint i = SLICE; i < GROUP; i += SLICE) mine = plus(mine, scratch[me + i]); \
      scratch[me] = mine;                                                             \
    }                                                                                 \
    barrier(CLK_LOCAL_MEM_FENCE);                                                     \
    if (me == 0) {                                                                    \
      for (uint i = 1; i < SLICE; ++i) mine = plus(mine, scratch[i]);                 \
    }                                                                                 \
  } while (0)

static inline real sum_quad(uint4 from, __global const real* restrict shares) {
  return (shares[from.x] + shares[from.y]) + (shares[from.z] + shares[from.w]);
}

// What one lane of a task receives. Each quad is fetched while the one before waits for its shares.
static inline double sum_lane(task job, uint lane, __global const uint4* restrict quads,
                              __global const real* restrict shares) {
  if (job.depth == 0) return 0;
  quads += job.first_quad + (lane / SLICE * job.depth * SLICE + lane % SLICE);
  uint4 quad = LOAD_ONCE(quads);
  double sum = 0;
#pragma unroll 1
  for (uint step = 1; step < job.depth; ++step) {
    quads += SLICE;
    const uint4 next = LOAD_ONCE(quads);
    sum += sum_quad(quad, shares);
    quad = next;
  }
  return sum + sum_quad(quad, shares);
}

static inline totals update(vertices own, uint row, double received, update_rule rule) {
  const real old_rank = LOAD_ONCE(own.ranks + row);
  const real fraction = LOAD_ONCE(own.fractions + row);
  const real rank = (real)(rule.base + rule.damping * received);
  const real change = fabs(rank - old_rank);
  STORE_ONCE(own.ranks + row, rank);
  if (fraction != 0) own.next_shares[row] = rank * fraction;  // nobody reads a sink's
  const totals one = {fraction == 0 ? rank : 0, change,
                      change > rule.accuracy * rank + rule.negligible};
  return one;
}

// A group does a task. The first `pieces` tasks are parts of hubs, and only leave their sums.
__kernel WHOLE_GROUP void update_tasks(
    update_rule rule, __global const real* restrict fractions, __global real* restrict ranks,
    __global real* restrict next_shares, uint own_column, __global const task* restrict tasks,
    __global const uint4* restrict quads, __global const real* restrict shares, uint pieces,
    __global double* restrict piece_sums, __global totals* restrict task_totals) {
  __local double lane_sums[GROUP];
  __local totals scratch[GROUP];
  const vertices own = {fractions, ranks, next_shares + own_column};
  const uint thread = get_local_id(0);
  const uint group = get_group_id(0);
  const task job = tasks[group];
  totals mine = {0, 0, 0};

  for (uint lane = thread; lane < job.rows * job.lanes; lane += GROUP) {
    const double received = sum_lane(job, lane, quads, shares);
    if (job.lanes == 1) {
      mine = add(mine, update(own, job.first_row + lane, received, rule));
    } else {
      lane_sums[lane] = received;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (job.lanes > 1 && thread < job.rows) {
    double received = 0;
    for (uint i = 0; i < job.lanes; ++i) received += lane_sums[thread * job.lanes + i];
    if (group < pieces) {
      piece_sums[group] = received;
    } else {
      mine = update(own, job.first_row + thread, received, rule);
    }
  }

  SUM_OVER_GROUP(mine, scratch, add);
  if (thread == 0) task_totals[group] = mine;
}

// Updates the hubs, which are the first rows, and adds their totals to the tasks'. Which of those
// a thread meets depends on the partition, so from here on the sums are exact.
__kernel WHOLE_GROUP void finish(update_rule rule, __global const real* restrict fractions,
                                 __global real* restrict ranks, __global real* restrict next_shares,
                                 uint own_column, uint hubs,
                                 __global const uint* restrict hub_starts,
                                 __global const double* restrict piece_sums, uint tasks,
                                 __global const totals* restrict task_totals,
                                 __global exact_totals* restrict group_totals) {
  __local exact_totals scratch[GROUP];
  const vertices own = {fractions, ranks, next_shares + own_column};
  const uint threads = get_global_size(0);
  exact_totals mine = {{0, 0}, {0, 0}, 0};

  for (uint hub = get_global_id(0); hub < hubs; hub += threads) {
    double received = 0;
    for (uint i = hub_starts[hub]; i < hub_starts[hub + 1]; ++i) received += piece_sums[i];
    mine = add_exact(mine, to_exact(update(own, hub, received, rule)));
  }
  for (uint i = get_global_id(0); i < tasks; i += threads) {
    mine = add_exact(mine, to_exact(task_totals[i]));
  }

  SUM_OVER_GROUP(mine, scratch, add_exact);
  if (get_local_id(0) == 0) group_totals[get_group_id(0)] = mine;
}

__kernel void pack(ulong count, __global const uint* restrict columns,
                   __global const real* restrict shares, __global real* restrict outbox) {
  const size_t i = get_global_id(0);
  if (i < count) outbox[i] = shares[LOAD_ONCE(columns + i)];
}
