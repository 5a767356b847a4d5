/* `lockstep_reduction`, written as plainly as it is specified. */
#include <math.h>
#include <string.h>

#include "host.h"

static uint32_t bits_of(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static float float_of(uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Drops the lowest `count` bits, rounding to nearest even. */
static uint32_t round_off(uint32_t bits, unsigned count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

static float from_float16(uint32_t half) {
  const uint32_t rest = (half & 0x7fff) << 13;
  const float size =
      rest >= 0x7c00U << 13 ? float_of(rest | 0x7f800000) : float_of(rest) * 0x1p112F;
  return float_of(bits_of(size) | (half & 0x8000) << 16);
}

static uint32_t to_float16(float value) {
  const uint32_t sign = bits_of(value) >> 16 & 0x8000;
  const float size = float_of(bits_of(value) & 0x7fffffff);
  if (size >= 0x1p16F) return sign | 0x7c00;
  /* Floats near a half are as far apart as float16's subnormals, so the addition rounds. */
  if (size < 0x1p-14F) return sign | (bits_of(size + 0.5F) - bits_of(0.5F));
  return sign | round_off(bits_of(size) - (112U << 23), 13);
}

static float read_item(const lockstep_address* from, uint32_t format, uint64_t item) {
  if (format == LOCKSTEP_FLOAT32) return ((const float*)host_bytes(from))[item];
  const uint32_t bits = ((const uint16_t*)host_bytes(from))[item];
  return format == LOCKSTEP_FLOAT16 ? from_float16(bits) : float_of(bits << 16);
}

static void write_item(const lockstep_address* to, uint32_t format, uint64_t item, float value) {
  if (format == LOCKSTEP_FLOAT32) {
    ((float*)host_bytes(to))[item] = value;
    return;
  }
  const uint32_t bits =
      format == LOCKSTEP_FLOAT16 ? to_float16(value) : round_off(bits_of(value), 16);
  ((uint16_t*)host_bytes(to))[item] = isnan(value) ? 0x7fff : (uint16_t)bits;
}

static float combine(uint32_t operation, float a, float b) {
  if (operation == LOCKSTEP_SUM) return a + b;
  if (operation == LOCKSTEP_PRODUCT) return a * b;
  return (operation == LOCKSTEP_MIN ? b < a : b > a) || isnan(b) ? b : a;
}

lockstep_status host_reduce(lockstep_stream* stream, const lockstep_reduction* call) {
  for (uint64_t item = 0; item < call->items; ++item) {
    float values[LOCKSTEP_MOST_INPUTS] = {0};
    for (uint32_t i = 0; i < call->input_count; ++i) {
      values[i] = read_item(call->inputs[i], call->input_format, item);
    }
    for (uint32_t half = 1; half < call->input_count; half *= 2) {
      for (uint32_t left = 0; left + half < call->input_count; left += 2 * half) {
        values[left] = combine(call->operation, values[left], values[left + half]);
      }
    }
    write_item(call->output, call->output_format, item, values[0] / (float)call->divisor);
  }
  return LOCKSTEP_OK;
}
