#pragma once

#include <optional>

#include <lockstep/device_group.hpp>

#include "device/conveyor.hpp"

namespace lockstep::detail {

/// One rank's device collectives in a group that spans processes: it downloads its input, makes the
/// host's collective and uploads the result.
class host_relay {
 public:
  /// For a request that has been admitted.
  void take_part(const device_request& asked, device_order order, membership& place);

 private:
  region room_for(const device& where, std::size_t bytes);

  conveyor down_{std::nullopt};
  std::optional<conveyor> up_;
  region pinned_;
};

}  // namespace lockstep::detail
