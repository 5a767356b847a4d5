#include "probe/links.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include <lockstep/stream.hpp>

#include "probe/timing.hpp"

namespace lockstep::cli {
namespace {

template <class From, class To>
double time_copy(stream& queue, const From& from, const To& to, int rounds = 5) {
  const auto copy = [&] {
    queue.copy(from, to);
    queue.wait();
  };
  copy();  // a driver maps memory when it is first used
  return median_over(rounds, [&] { return nanoseconds_for(copy); });
}

void measure_link(device_link& link, const std::vector<device_info>& all) {
  const device subject(link.info.id);
  const std::size_t items = link.bytes / sizeof(std::uint64_t);
  const auto bytes = static_cast<double>(items * sizeof(std::uint64_t));
  const pinned_buffer<std::uint64_t> sent(subject, items);
  const pinned_buffer<std::uint64_t> returned(subject, items);
  const device_buffer<std::uint64_t> there(subject, items);
  std::iota(sent.begin(), sent.end(), 1);

  stream queue(subject);
  link.nanoseconds = time_copy(queue, sent.slice(0, 1), there.slice(0, 1), 51);
  link.to_device = bytes / time_copy(queue, sent, there);
  link.from_device = bytes / time_copy(queue, there, returned);
  if (!std::ranges::equal(sent, returned)) throw error("the data came back changed");

  for (const device_info& other : all) {
    if (other.plugin != link.info.plugin || other.id == link.info.id) continue;
    try {
      const device_buffer<std::uint64_t> beyond(device(other.id), items);
      link.to_peers[other.id] = bytes / time_copy(queue, there, beyond);
    } catch (const device_error&) {  // NOLINT(bugprone-empty-catch): the peer's own line says why
    }
  }
}

}  // namespace

std::vector<device_link> measure_links(std::size_t bytes) {
  const std::vector<device_info> all = list_devices().devices;
  std::vector<device_link> links;
  for (const device_info& info : all) {
    device_link& link = links.emplace_back(
        device_link{.info = info, .bytes = std::min<std::size_t>(bytes, info.largest_allocation)});
    try {
      measure_link(link, all);
    } catch (const error& failure) {
      link.failure = failure.what();
    }
  }
  return links;
}

}  // namespace lockstep::cli
