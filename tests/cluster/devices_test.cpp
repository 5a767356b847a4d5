// Device collectives between processes, against the same calls on the CPU.

#include <lockstep/device_group.hpp>

#include "cluster/processes.hpp"
#include "collective/trials.hpp"
#include "device/placed_buffer.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

TEST_CASE("device collectives go through the host, to the same bits") {
  const std::size_t block = GENERATE(0U, 1001U);
  const auto body = [&](rank& self) {
    std::string faults;
    device_group devices(self);
    const std::size_t whole = block * self.size();
    const std::size_t own = block * self.id();
    const std::size_t root = self.size() / 2;
    const std::size_t at_root = self.id() == root ? whole : 0;
    const auto is_alike = [&](const auto& call) {
      std::vector<float> due(2 * whole + 1);
      std::minstd_rand random(static_cast<unsigned>(self.id() + 1));
      for (float& each : due) each = static_cast<float>(random()) * 0x1p-29F - 2;
      placed_buffer<float> found(self.id() % 3 == 1 ? "cpu" : "host:0", due);
      call(self, [&](std::size_t at, std::size_t n) { return std::span(due).subspan(at, n); });
      found.visit([&](const auto& part) { call(devices, part); });
      return have_same_bits<float>(found.read(), due);
    };
    EXPECT(faults, is_alike([&](auto& all, auto part) { all.all_reduce(part(1, whole), mean); }));
    EXPECT(faults, is_alike([&](auto& all, auto part) { all.broadcast(part(1, whole), root); }));
    EXPECT(faults, is_alike([&](auto& all, auto part) {
             all.reduce_scatter(part(0, whole), part(whole, block), sum);
           }));
    EXPECT(faults, is_alike([&](auto& all, auto part) {
             all.gather(part(0, block), part(whole, at_root), root);
           }));
    EXPECT(faults, is_alike([&](auto& all, auto part) {
             all.all_gather(part(own, block), part(0, whole));
           }));
    return faults;
  };
  CHECK(faults_of({3, 7, 2}, body) == "none");
}

TEST_CASE("the vendor's order is refused between processes") {
  const auto body = [](rank& self) {
    device_buffer<float> data(device("host:0"), 8);
    device_group(self, device_order::vendor).all_reduce(data, sum);
    return "";
  };
  CHECK_THAT(faults_of({2, 2, 1}, body), says("use device_order::fixed"));
}

}  // namespace
}  // namespace lockstep::test
