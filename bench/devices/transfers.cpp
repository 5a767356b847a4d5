// Races that are bound by memory. Each round has new values, so a stale result is noticed.

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

#include <fmt/core.h>

#include <lockstep/lockstep.hpp>

#include "races.hpp"

namespace lockstep::bench {
namespace {

// Short calls are repeated to about this many bytes in a round.
constexpr std::size_t bytes_in_a_round = 32 << 20;

// A buffer on a device, with the means to set it and to check it.
template <class T>
struct checked_buffer {
  checked_buffer(const device& where, std::size_t bytes)
      : work(where), items(where, bytes / sizeof(T)), mirror(where, bytes / sizeof(T)) {}

  void fill(float value) {
    std::ranges::fill(mirror, T(value));
    work.copy(mirror, items);
    work.wait();
  }

  void expect(float value, const std::string& what) {
    work.copy(items, mirror);
    work.wait();
    verify(std::ranges::all_of(mirror, [&](T each) { return float(each) == value; }), what);
  }

  stream work;
  device_buffer<T> items;
  pinned_buffer<T> mirror;
};

float next_value() {
  static int round = 0;
  return static_cast<float>(++round % 16 + 1);
}

template <class Work>
double seconds_for_each(std::size_t bytes, const Work& work) {
  const std::size_t calls = std::max<std::size_t>(1, bytes_in_a_round / bytes);
  return seconds_for([&] {
           for (std::size_t call = 0; call < calls; ++call) work();
         }) /
         static_cast<double>(calls);
}

std::string size_label(std::size_t bytes) { return fmt::format("{} MiB", bytes >> 20); }

template <class T>
race reduction_of(const std::string& type, std::size_t inputs) {
  const auto line_up = [inputs] {
    constexpr std::size_t bytes = 64 << 20;
    const device where(first_device);
    const auto out = std::make_shared<checked_buffer<T>>(where, bytes);
    const auto ins = std::make_shared<std::vector<device_buffer<T>>>();
    while (ins->size() < inputs) ins->emplace_back(where, out->items.size());

    // Both give the time for the bytes that the reduction reads and writes.
    const auto measure = [=](bool reduces) {
      const float value = next_value();
      std::ranges::fill(out->mirror, T(value));
      for (const auto& each : *ins) out->work.copy(out->mirror, each);
      out->work.wait();
      const double seconds = seconds_for([&] {
        if (reduces) {
          out->work.reduce(*ins, out->items, sum);
        } else {
          out->work.copy(ins->at(0), out->items);
        }
        out->work.wait();
      });
      out->expect(reduces ? value * static_cast<float>(inputs) : value, "a reduction or copy");
      return reduces ? seconds : seconds * static_cast<double>(inputs + 1) / 2;
    };
    measure(true);
    return std::vector<contender>{{"reduce", [=] { return measure(true); }},
                                  {"copy, for equal traffic", [=] { return measure(false); }}};
  };
  return {fmt::format("reduction/{} x {}/64 MiB", inputs, type), line_up, 11};
}

}  // namespace

std::vector<race> device_reductions() {
  return {reduction_of<float>("float", 2), reduction_of<float>("float", 8),
          reduction_of<float16>("float16", 2), reduction_of<bfloat16>("bfloat16", 2)};
}

race staged_copy(std::size_t bytes) {
  const auto line_up = [bytes] {
    const auto from = std::make_shared<checked_buffer<float>>(device(first_device), bytes);
    const auto to = std::make_shared<checked_buffer<float>>(device(second_device), bytes);
    const auto measure = [=](bool is_plain) {
      const float value = next_value();
      from->fill(value);
      const double seconds = seconds_for_each(bytes, [&] {
        if (is_plain) {
          from->work.copy(from->items, to->mirror);
          from->work.wait();
          to->work.copy(to->mirror, to->items);
        } else {
          to->work.copy(from->items, to->items);
        }
        to->work.wait();
      });
      to->expect(value, "a copy between devices");
      return seconds;
    };
    measure(false);
    return std::vector<contender>{{"stream::copy", [=] { return measure(false); }},
                                  {"download all, then upload", [=] { return measure(true); }}};
  };
  return {"staged copy/" + size_label(bytes), line_up, 21};
}

race device_all_reduce(std::size_t bytes) {
  struct party {
    party(const device& where, std::size_t size) : in(where, size), out(where, size) {}
    checked_buffer<float> in;
    checked_buffer<float> out;
  };
  const auto line_up = [bytes] {
    const std::array parties{std::make_shared<party>(device(first_device), bytes),
                             std::make_shared<party>(device(second_device), bytes)};
    const auto measure = [=](bool is_plain) {
      const float value = next_value();
      for (const auto& each : parties) each->in.fill(value);
      double seconds = 0;
      runtime rt;
      rt.run(2, [&](rank& self) {
        auto& [in, out] = *parties.at(self.id());
        device_group devices(self);
        const auto call = [&] {
          if (!is_plain) return devices.all_reduce(in.items, out.items, sum);
          in.work.copy(in.items, in.mirror);
          in.work.wait();
          self.all_reduce(std::span(in.mirror), sum);
          in.work.copy(in.mirror, out.items);
          in.work.wait();
        };
        call();  // which makes the streams and the staging memory
        self.barrier();
        const double slower = self.all_reduce(seconds_for_each(bytes, call), max);
        if (self.id() == 0) seconds = slower;
      });
      for (const auto& each : parties) each->out.expect(2 * value, "an all_reduce");
      return seconds;
    };
    return std::vector<contender>{{"device_group", [=] { return measure(false); }},
                                  {"download, all_reduce, upload", [=] { return measure(true); }}};
  };
  return {"all_reduce/" + size_label(bytes), line_up, 15};
}

}  // namespace lockstep::bench
