#include "preconditions.hpp"

#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <lockstep/error.hpp>

#include "os/limits.hpp"

namespace lockstep::train::detail {
namespace {

template <class... Parts>
[[noreturn]] void refuse_training(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw error(message.str());
}

template <class T>
std::uint64_t checksum_of(const std::vector<T>& values) {
  return XXH3_64bits(values.data(), values.size() * sizeof(T));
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

void require_same_length(process_group* across, std::size_t length) {
  if (across == nullptr) return;
  std::vector<std::size_t> all(across->size());
  across->all_gather(std::span(&length, 1), all);
  for (std::size_t process = 1; process < all.size(); ++process) {
    if (all[process] == all.front()) continue;
    refuse_training("the epochs or rounds are ", all.front(), " in process 0 and ", all[process],
                    " in process ", process, "; give every process the same input and settings");
  }
}

void name_inputs(recovery& guard, const model& net, std::span<const dataset> parts) {
  if (guard.options().folder.empty() && guard.options().across == nullptr) return;
  std::vector<std::uint64_t> sums;
  for (const dataset& data : parts) {
    sums.insert(sums.end(),
                {checksum_of(data.inputs), checksum_of(data.labels), checksum_of(data.targets)});
  }
  guard.depends_on("the data", sums);
  std::string widths = std::to_string(net.shape.inputs);
  for (const std::size_t width : net.shape.hidden) widths += "-" + std::to_string(width);
  guard.depends_on("the layers", widths + "-" + std::to_string(net.shape.outputs));
  guard.depends_on("the first model", net.hash());
}

}  // namespace lockstep::train::detail
