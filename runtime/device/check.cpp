// The conformance suite's list, and its checks of memory and streams.

#include <cstdint>
#include <random>
#include <string_view>
#include <utility>

#include <lockstep/device_check.hpp>

#include "device/checks.hpp"

namespace lockstep::detail::checks {
namespace {

std::vector<std::uint8_t> noise(std::size_t count, std::uint32_t seed) {
  std::minstd_rand random(seed);
  std::vector<std::uint8_t> bytes(count);
  for (std::uint8_t& each : bytes) each = static_cast<std::uint8_t>(random() >> 8);
  return bytes;
}

void description(const subjects& devices) {
  const device_info& info = devices.main.info();
  expect(!info.name.empty(), "the device has no name");
  expect(info.largest_allocation > 0 && info.largest_allocation <= info.memory_bytes,
         "the largest allocation is zero, or more than the memory");
  expect(info.compute_units > 0 && info.largest_group > 0, "the device has no threads");
  const std::string& address = info.pci_address;
  expect(address.empty() || (address.size() >= 12 && address[address.size() - 2] == '.'),
         "the PCI address is not like 0000:3b:00.0");
}

// Odd offsets and lengths, with bytes on both sides that must stay as they are.
void host_copies(const subjects& devices) {
  stream work(devices.main);
  for (const std::size_t count : {1U, 255U, 1'000'003U}) {
    auto due = noise(count + 20, 1);
    const auto buffer = uploaded(devices.main, due);
    const auto news = noise(count, 2);
    std::ranges::copy(news, due.begin() + 7);
    work.copy(news, buffer.slice(7, count));
    expect_items(downloaded(work, buffer), due, "an upload");
    expect_items(downloaded(work, buffer.slice(7, count)), news, "a download");
  }
}

void pinned_memory(const subjects& devices) {
  const auto due = noise(300'001, 3);
  const pinned_buffer<std::uint8_t> sent(devices.main, due.size() + 1);
  const pinned_buffer<std::uint8_t> back(devices.main, due.size());
  expect(reinterpret_cast<std::uintptr_t>(sent.data()) % 64 == 0, "pinned memory is not aligned");
  std::ranges::copy(due, sent.begin() + 1);
  const device_buffer<std::uint8_t> buffer(devices.main, due.size());
  stream work(devices.main);
  work.copy(sent.slice(1, due.size()), buffer);
  work.copy(buffer, back);
  work.wait();
  expect_items({back.begin(), back.end()}, due, "a round trip");
}

void copies_within(const subjects& devices) {
  auto due = noise(100'000, 4);
  const auto buffer = uploaded(devices.main, due);
  const device_buffer<std::uint8_t> other(devices.main, 40'001);
  stream work(devices.main);
  work.copy(buffer.slice(3, 40'001), other);
  work.copy(other.slice(1, 40'000), buffer.slice(50'001, 40'000));
  work.copy(buffer.slice(50'001, 9), buffer.slice(0, 9));
  std::copy_n(due.begin() + 4, 40'000, due.begin() + 50'001);
  std::copy_n(due.begin() + 50'001, 9, due.begin());
  expect_items(downloaded(work, buffer), due, "three copies in order");
}

void copies_between(const subjects& devices) {
  if (devices.main == devices.partner) throw does_not_apply("there is no second device");
  const auto due = noise(3'000'017, 5);
  const auto start = uploaded(devices.main, due);
  const device_buffer<std::uint8_t> away(devices.partner, due.size() + 5);
  const device_buffer<std::uint8_t> end(devices.main, due.size());
  stream work(devices.main);
  work.copy(start, away.slice(5, due.size()));
  work.copy(away.slice(5, due.size()), end);
  expect_items(downloaded(work, end), due, "a trip to " + devices.partner.id());
}

// The copies are long, so that a stream that did not wait would read the old bytes.
void events(const subjects& devices) {
  const auto due = noise(4 << 20, 6);
  std::vector<device_buffer<std::uint8_t>> chain{uploaded(devices.main, due)};
  while (chain.size() < 7)
    chain.push_back(uploaded(devices.main, std::vector<std::uint8_t>(due.size())));
  stream even(devices.main);
  stream odd(devices.main);
  for (std::size_t link = 1; link < chain.size(); ++link) {
    stream& next = link % 2 == 0 ? even : odd;
    next.after(link % 2 == 0 ? odd : even);
    next.copy(chain[link - 1], chain[link]);
  }
  expect_items(downloaded(even, chain.back()), due, "copies on two streams in turn");
}

void out_of_memory(const subjects& devices) {
  expect_failure(device_error::reason::out_of_memory, "allocating four times the memory", [&] {
    const device_buffer<std::uint32_t> huge(devices.main, devices.main.info().memory_bytes);
  });
  const auto due = noise(100, 7);
  stream work(devices.main);
  expect_items(downloaded(work, uploaded(devices.main, due)), due, "a failed allocation");
}

constexpr std::pair<std::string_view, void (*)(const subjects&)> suite[] = {
    {"description", description},
    {"uploads and downloads", host_copies},
    {"pinned memory", pinned_memory},
    {"copies within the device", copies_within},
    {"copies between devices", copies_between},
    {"events", events},
    {"out of memory", out_of_memory},
    {"float32 reductions", reductions<float>},
    {"float16 reductions", reductions<float16>},
    {"bfloat16 reductions", reductions<bfloat16>},
    {"matrix products", products},
    {"kernel grids", kernel_grids},
    {"kernel arguments", kernel_arguments},
    {"kernel arithmetic", kernel_arithmetic},
    {"launches from several threads", launches_from_threads},
    {"bad programs", bad_programs},
    {"vendor's collectives", vendor_collectives},
};

}  // namespace

std::string expect_failure(device_error::reason why, const std::string& deed,
                           function_ref<void()> action) {
  try {
    action();
  } catch (const device_error& failure) {
    expect(failure.cause() == why, deed + " gave the wrong status: " + failure.what());
    return failure.what();
  }
  throw error(deed + " did not fail");
}

}  // namespace lockstep::detail::checks

std::vector<lockstep::device_check> lockstep::check_device(const device& subject,
                                                           const device& partner) {
  using enum device_check::verdict;
  std::vector<device_check> results;
  for (const auto& [name, check] : detail::checks::suite) {
    try {
      check({subject, partner});
      results.push_back({std::string(name), passed, {}});
    } catch (const detail::checks::does_not_apply& reason) {
      results.push_back({std::string(name), skipped, reason.what()});
    } catch (const error& reason) {
      results.push_back({std::string(name), failed, reason.what()});
    }
  }
  return results;
}
