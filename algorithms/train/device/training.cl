// All of a training step but its matrix products, in the portable dialect. The arithmetic follows
// that of lockstep::learn.

// ReLU if `by` is `values`, and its backward pass if `by` is what it gave. A NaN passes through.
__kernel void gate(__global float* values, __global const float* by, ulong count) {
  const size_t i = get_global_id(0);
  if (i < count) values[i] = by[i] <= 0 ? 0 : values[i];
}

// In both losses a thread takes a row, and replaces its outputs with their slopes times `weight`.

__kernel void cross_entropy(__global float* outputs, __global const uint* labels,
                            __global float* losses, ulong rows, ulong width, float weight) {
  const size_t row = get_global_id(0);
  if (row >= rows) return;
  __global float* const logits = outputs + row * width;
  float most = logits[0];
  for (ulong i = 1; i < width; ++i) most = fmax(most, logits[i]);
  const float shortfall = most - logits[labels[row]];
  float sum = 0;
  for (ulong i = 0; i < width; ++i) {
    const float lowered = logits[i] - most;
    logits[i] = lowered < -64 ? 0 : exp(lowered);
    sum += logits[i];
  }
  const float scale = weight / sum;
  for (ulong i = 0; i < width; ++i) logits[i] *= scale;
  logits[labels[row]] -= weight;
  losses[row] = shortfall + log(sum);
}

__kernel void squared_error(__global float* outputs, __global const float* targets,
                            __global float* losses, ulong rows, ulong width, float weight) {
  const size_t row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0;
  for (ulong i = row * width; i < (row + 1) * width; ++i) {
    const float difference = outputs[i] - targets[i];
    sum = fma(difference, difference, sum);
    outputs[i] = difference * (2 * weight);
  }
  losses[row] = sum;
}

// The floors of learn::adam, which keep the moments out of the slow denormals.
#define LEAST_GRADIENT 0x1p-48f
#define LEAST_SECOND_MOMENT 0x1p-112f

static inline float flushed(float x, float least) { return fabs(x) < least ? 0 : x; }

// `epsilon` and `rate` hold the step's corrections for the moments' bias.
__kernel void adam(__global float* restrict parameters, __global float* restrict firsts,
                   __global float* restrict seconds, __global const float* restrict gradient,
                   ulong count, float gradient_scale, float beta1, float beta2, float epsilon,
                   float rate) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const float slope = flushed(gradient[i] * gradient_scale, LEAST_GRADIENT);
  const float first = flushed(fma(slope, 1 - beta1, firsts[i] * beta1), LEAST_GRADIENT);
  const float second =
      flushed(fma(slope * (1 - beta2), slope, seconds[i] * beta2), LEAST_SECOND_MOMENT);
  firsts[i] = first;
  seconds[i] = second;
  parameters[i] = fma(-first / (sqrt(second) + epsilon), rate, parameters[i]);
}
