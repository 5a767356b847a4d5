#include <cstddef>

#include <lockstep/plugin.h>

#include "support/catch.hpp"

namespace lockstep::test {
namespace {

template <class Struct, class Field>
std::ptrdiff_t bytes_after(Field Struct::* field) {
  const Struct whole{};
  return reinterpret_cast<const char*>(&whole + 1) -
         reinterpret_cast<const char*>(&(whole.*field) + 1);
}

}  // namespace

TEST_CASE("no struct of the ABI ends in padding, so a new field changes its size") {
  CHECK(bytes_after(&lockstep_device_info::largest_allocation) == 0);
  CHECK(bytes_after(&lockstep_address::offset) == 0);
  CHECK(bytes_after(&lockstep_argument::bytes) == 0);
  CHECK(bytes_after(&lockstep_launch::argument_count) == 0);
  CHECK(bytes_after(&lockstep_reduction::items) == 0);
  CHECK(bytes_after(&lockstep_collective::outputs) == 0);
  CHECK(bytes_after(&lockstep_product::is_right_transposed) == 0);
  CHECK(bytes_after(&lockstep_plugin::multiply) == 0);
}

}  // namespace lockstep::test
