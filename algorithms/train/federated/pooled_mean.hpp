// The mean of models that were trained in several processes. Each process gets one slice of every
// model and averages that, so the bits are those of one reduction over whole models, and no process
// receives much more than it sends.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <lockstep/process_group.hpp>

namespace lockstep::train::detail {

class pooled_mean {
 public:
  struct member {
    std::string name;  ///< As in a `dynamic_reduction`.
    double weight;
    std::size_t process;
  };

  pooled_mean(process_group& processes, std::size_t parameters);

  /// Begins a round. Every process gives the same members.
  void expect(std::vector<member> members);

  /// For one of this process's members. Several threads may call it at once.
  void hand_in(std::size_t index, std::span<const float> parameters) noexcept;

  /// A collective call. With no weight at all, `mean` stays as it is.
  void find(std::span<float> mean);

 private:
  process_group& processes_;
  std::vector<std::size_t> slices_;  // the length of each process's
  std::vector<member> members_;
  std::vector<std::size_t> places_;  // of each member, among those of its process
  std::vector<std::size_t> held_;    // how many members each process has
  std::vector<float> outgoing_;      // [receiver][own member][value]
  std::vector<float> incoming_;      // [sender][its member][value]
};

}  // namespace lockstep::train::detail
