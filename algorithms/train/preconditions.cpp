#include "preconditions.hpp"

#include <array>
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/learn/detail/digest.hpp>
#include <lockstep/learn/detail/network_metadata.hpp>

#include "os/limits.hpp"

namespace lockstep::train::detail {
namespace {

template <class... Parts>
[[noreturn]] void refuse_training(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw error(message.str());
}

}  // namespace

void require_option(bool holds, std::string_view what, std::string_view rule, double value) {
  if (!holds) refuse_training(what, " must be ", rule, ", not ", value);
}

void require_trainable(const model& net, std::span<const dataset> parts) {
  check(net);
  std::size_t rows = 0;
  for (const dataset& data : parts) {
    if (data.inputs.empty()) continue;
    check(data);
    rows += data.rows();
    check_match(net, data);
  }
  if (rows == 0) refuse_training("there are no rows to train on");
}

void require_memory(double bytes, std::string_view advice) {
  const auto present = static_cast<double>(support::usable_memory());
  if (bytes <= present) return;
  refuse_training("training would need ", std::ceil(bytes / 0x1p30), " GiB, but there are only ",
                  std::floor(present / 0x1p30), "; ", advice);
}

void require_finite(double loss, std::string_view period, std::size_t number) {
  if (std::isfinite(loss)) return;
  refuse_training("training diverged in ", period, " ", number, ", where the loss became ", loss,
                  "; lower the learning rate");
}

process_group* processes_of(process_group* across, const recovery* guard) {
  if (guard != nullptr) {
    if (across != nullptr && across != guard->options().across) {
      refuse_training("training across processes needs them as its guard's `across` too");
    }
    across = guard->options().across;
  }
  return across != nullptr && across->size() > 1 ? across : nullptr;
}

void require_same_start(process_group* across, const model& net, std::size_t length) {
  if (across == nullptr) return;
  struct start {
    std::size_t length;
    std::array<char, 16> model_hash;
  };
  start own{.length = length, .model_hash = {}};
  net.hash().copy(own.model_hash.data(), own.model_hash.size());
  std::vector<start> all(across->size());
  across->all_gather(std::span<const start>(&own, 1), std::span(all));
  constexpr std::string_view advice = "; give every process the same input and settings";
  for (std::size_t process = 1; process < all.size(); ++process) {
    if (all[process].length != all.front().length) {
      refuse_training("the epochs or rounds are ", all.front().length, " in process 0 and ",
                      all[process].length, " in process ", process, advice);
    }
    if (all[process].model_hash != all.front().model_hash) {
      refuse_training("process ", process, " starts from another model than process 0", advice);
    }
  }
}

void register_inputs(recovery& guard, model& net, std::span<const dataset> parts) {
  if (guard.options().folder.empty() && guard.options().across == nullptr) return;
  // Of all that training keeps, the bytes of `epoch_report` and `round_report` among it.
  constexpr int layout_version = 1;
  guard.depends_on("the trainer's version", layout_version);

  learn::detail::digest rows;
  for (const dataset& data : parts) {
    rows.add(data.inputs);
    rows.add(data.labels);
    rows.add(data.targets);
  }
  guard.depends_on("the data", rows.hexadecimal());
  std::string widths = std::to_string(net.shape.inputs);
  for (const std::size_t width : net.shape.hidden) widths += "-" + std::to_string(width);
  guard.depends_on("the layers", widths + "-" + std::to_string(net.shape.outputs));
  guard.depends_on("the activation", learn::detail::name_of(net.shape.activation));

  guard.keep("input offsets", std::span(net.input_offsets));
  guard.keep("input scales", std::span(net.input_scales));
  guard.keep("target offsets", std::span(net.target_offsets));
  guard.keep("target scales", std::span(net.target_scales));
}

}  // namespace lockstep::train::detail
