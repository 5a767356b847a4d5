// output = left × right in float32, for devices without a library for it. product.hpp defines the
// size of a group's TILE_ROWS by TILE_COLUMNS tile of the output, and FOR_CPU or not.
//
// Both kernels start each sum at zero and add its terms in order with `fma`, so they give the same
// bits, on any device.

// As in product.hpp. Item (i, j) of a matrix is at start + i * down + j * across.
typedef struct {
  ulong start;
  uint down;
  uint across;
} placing;

typedef struct {
  placing left;
  placing right;
  placing output;
  ulong rows;
  ulong columns;
  ulong depth;
} product;

static inline ulong place(placing matrix, ulong row, ulong column) {
  return matrix.start + row * matrix.down + column * matrix.across;
}

static inline ulong first_row(product job) {
  return get_group_id(0) / ((job.columns + TILE_COLUMNS - 1) / TILE_COLUMNS) * TILE_ROWS;
}

static inline ulong first_column(product job) {
  return get_group_id(0) % ((job.columns + TILE_COLUMNS - 1) / TILE_COLUMNS) * TILE_COLUMNS;
}

#ifdef FOR_CPU

// This one is plain OpenCL C. A group is one thread, which copies a panel of `right` to where it
// stays in the first cache, and then runs bands of rows over it with their sums in registers.

#ifdef __AVX512F__
#define BAND 8  // 16 of the 32 registers hold sums
#else
#define BAND 2  // 8 of AVX2's 16, or 16 of NEON's 32
#endif
#define PANEL_DEPTH 128

#if TILE_COLUMNS != 32 || TILE_ROWS % BAND != 0
#error "a tile is whole bands of two vectors"
#endif

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void multiply(
    product job, __global const float* left, __global const float* right, __global float* output) {
  const ulong top = first_row(job);
  const ulong side = first_column(job);
  const uint height = min(job.rows - top, (ulong)TILE_ROWS);
  const uint width = min(job.columns - side, (ulong)TILE_COLUMNS);

  float16 sums[TILE_ROWS][2];
  for (uint i = 0; i < TILE_ROWS; ++i) sums[i][0] = sums[i][1] = 0;

  for (ulong done = 0; done < job.depth; done += PANEL_DEPTH) {
    const uint depth = min(job.depth - done, (ulong)PANEL_DEPTH);
    float16 panel[PANEL_DEPTH][2];
    for (uint k = 0; k < depth; ++k) {
      __global const float* const from = right + place(job.right, done + k, side);
      if (width == TILE_COLUMNS && job.right.across == 1) {
        panel[k][0] = vload16(0, from);
        panel[k][1] = vload16(1, from);
      } else {
        panel[k][0] = panel[k][1] = 0;
        for (ulong j = 0; j < width; ++j) ((float*)panel[k])[j] = from[j * job.right.across];
      }
    }

    for (uint band = 0; band < height; band += BAND) {
      __global const float* rows[BAND];
      float16 low[BAND];
      float16 high[BAND];
#pragma unroll
      for (uint i = 0; i < BAND; ++i) {
        // A short band repeats its last row.
        rows[i] = left + place(job.left, top + min(band + i, height - 1), done);
        low[i] = sums[band + i][0];
        high[i] = sums[band + i][1];
      }
      for (ulong k = 0; k < depth; ++k) {
#pragma unroll
        for (uint i = 0; i < BAND; ++i) {
          const float16 factor = rows[i][k * job.left.across];
          low[i] = fma(factor, panel[k][0], low[i]);
          high[i] = fma(factor, panel[k][1], high[i]);
        }
      }
#pragma unroll
      for (uint i = 0; i < BAND; ++i) {
        sums[band + i][0] = low[i];
        sums[band + i][1] = high[i];
      }
    }
  }

  for (uint i = 0; i < height; ++i) {
    __global float* const to = output + place(job.output, top + i, side);
    if (width == TILE_COLUMNS) {
      vstore16(sums[i][0], 0, to);
      vstore16(sums[i][1], 1, to);
    } else {
      for (uint j = 0; j < width; ++j) to[j] = ((float*)sums[i])[j];
    }
  }
}

#else

// This one is in the portable dialect. A group brings slabs of both inputs through local memory,
// and each thread keeps 4 by 4 sums. The next slabs are loaded while these are multiplied.

#define SIDE TILE_ROWS
#define LANES (SIDE / 4)
#define THREADS (LANES * LANES)
#define SLAB 16
#define LOADS (SIDE * SLAB / THREADS)

#if TILE_ROWS != TILE_COLUMNS
#error "a tile is square"
#endif

// A thread's way through one input. In a slab, x runs along the tile's side and y in depth, and the
// thread loads from (x, y) onwards in steps of (dx, dy).
typedef struct {
  uint x;
  uint y;
  uint dx;
  uint dy;
  uint width;  // How far x may go.
  ulong at;
  ulong to_next_load;
  ulong to_next_slab;
} reader;

// Neighbouring threads take what are neighbours in memory.
static inline reader reader_at(ulong start, ulong x_step, ulong y_step, ulong width) {
  const uint thread = get_local_id(0);
  reader way;
  way.x = y_step == 1 ? thread / SLAB : thread % SIDE;
  way.y = y_step == 1 ? thread % SLAB : thread / SIDE;
  way.dx = y_step == 1 ? THREADS / SLAB : 0;
  way.dy = y_step == 1 ? 0 : THREADS / SIDE;
  way.width = width;
  way.at = start + way.x * x_step + way.y * y_step;
  way.to_next_load = way.dx * x_step + way.dy * y_step;
  way.to_next_slab = SLAB * y_step - LOADS * way.to_next_load;
  return way;
}

// `depth` is what is left from this slab on.
static inline void load_slab(reader* way, __global const float* items, int depth, float padding,
                             float* loads) {
#pragma unroll
  for (uint n = 0; n < LOADS; ++n) {
    const bool is_inside = way->x + n * way->dx < way->width && (int)(way->y + n * way->dy) < depth;
    loads[n] = is_inside ? items[way->at] : padding;
    way->at += way->to_next_load;
  }
  way->at += way->to_next_slab;
}

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void multiply(
    product job, __global const float* left, __global const float* right, __global float* output) {
  // The extra column spreads a transposing store over the banks.
  __local float left_slab[SLAB][SIDE + 1];
  __local float right_slab[SLAB][SIDE + 1];
  const ulong top = first_row(job);
  const ulong side = first_column(job);
  const uint row = get_local_id(0) / LANES;
  const uint column = get_local_id(0) % LANES;
  float sums[4][4] = {{0}};
  reader l = reader_at(place(job.left, top, 0), job.left.down, job.left.across, job.rows - top);
  reader r =
      reader_at(place(job.right, 0, side), job.right.across, job.right.down, job.columns - side);

  // Each pass loads the next slabs, and multiplies those before them.
  for (int depth = job.depth; depth > -SLAB; depth -= SLAB) {
    float left_loads[LOADS];
    float right_loads[LOADS];
    // The paddings' product is -0, which changes no sum.
    load_slab(&l, left, depth, -0.0f, left_loads);
    load_slab(&r, right, depth, 0, right_loads);
    if (depth != (int)job.depth) {
#pragma unroll 4
      for (uint k = 0; k < SLAB; ++k) {
#pragma unroll
        for (uint n = 0; n < 16; ++n) {
          sums[n / 4][n % 4] = fma(left_slab[k][row + n / 4 * LANES],
                                   right_slab[k][column + n % 4 * LANES], sums[n / 4][n % 4]);
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint n = 0; n < LOADS; ++n) {
      left_slab[l.y + n * l.dy][l.x + n * l.dx] = left_loads[n];
      right_slab[r.y + n * r.dy][r.x + n * r.dx] = right_loads[n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (uint n = 0; n < 16; ++n) {
    const ulong i = top + row + n / 4 * LANES;
    const ulong j = side + column + n % 4 * LANES;
    if (i < job.rows && j < job.columns) output[place(job.output, i, j)] = sums[n / 4][n % 4];
  }
}

#endif
