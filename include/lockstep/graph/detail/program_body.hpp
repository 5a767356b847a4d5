// A vertex program behind an interface, so that routing and scheduling are compiled once.
//
// A vertex sends in two ways. A *post* is one message for all its neighbours, which stays in the
// sender's slot for them to read. A *letter* is a message with an address. A post is always the
// first thing that its vertex sent in the superstep.
//
// Vertices run in *groups* of 64, so that a set of them is one word. Groups make up *blocks* of
// about equal work, which depend on the graph alone. A *task* is a run of blocks for one worker.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/delivery.hpp>
#include <lockstep/range.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::detail::pregel {

using graph::vertex;

/// A set of one group's vertices.
using mask = std::uint64_t;
inline constexpr vertex group_size = 64;

constexpr mask bit_of(vertex v) noexcept { return mask{1} << (v % group_size); }
/// The place in its group of a set's first vertex.
constexpr vertex first_of(mask set) noexcept { return static_cast<vertex>(std::countr_zero(set)); }
constexpr mask without_first(mask set) noexcept { return set & (set - 1); }

struct address {
  vertex to;
  vertex from;
};

template <class Message>
struct letter {
  address envelope;  ///< First, where code that knows no `Message` finds it.
  Message message;
};

/// Where to find the messages for one vertex, or for one piece of a hub.
struct parcel {
  std::span<const vertex> posters;     ///< Ascending.
  std::span<const std::byte> letters;  ///< By sender.
  range pieces;  ///< Of a hub, whose messages are combined already, in place of the two above.
};

/// The work for one group in one superstep.
struct group_order {
  std::size_t superstep = 0;
  std::size_t task = 0;
  std::size_t block = 0;
  range vertices;
  mask awake = 0;
  /// Each vertex is to combine the posts of all its in-neighbours and nothing else. Then there are
  /// no parcels.
  bool reads_every_arc = false;
  mask with_parcel = 0;
  std::array<parcel, group_size> parcels;
};

/// What a group's vertices did.
struct group_marks {
  mask awake = 0;
  mask to_out = 0;  ///< Posted to their out-neighbours.
  mask to_in = 0;   ///< Posted to their in-neighbours. Empty in an undirected graph.
};

class program_body {
 public:
  virtual ~program_body() = default;

  virtual bool combines() const noexcept = 0;
  virtual std::size_t letter_size() const noexcept = 0;
  /// Called once, with the bounds of the indexes that are passed below.
  virtual void make_room(std::size_t tasks, std::size_t blocks, std::size_t pieces) = 0;

  // In a superstep, all the calls of the first come before those of the second. Both are made on
  // several workers at once.
  virtual void combine_piece(std::size_t piece, const parcel& contents) = 0;
  virtual group_marks run_group(const group_order& order) = 0;

  /// The letters that a task has written. They stay in place until `end_superstep`.
  virtual std::span<const std::byte> outbox(std::size_t task) const noexcept = 0;
  /// Given the number of tasks and the blocks that ran, ascending. Returns whether to stop.
  virtual bool end_superstep(std::size_t tasks, std::span<const std::size_t> blocks) = 0;
};

struct settings {
  std::optional<std::size_t> max_supersteps;
  std::stop_token stop;
  graph::delivery delivery;
};

struct outcome {
  std::size_t supersteps = 0;
  bool converged = false;
};

outcome run_supersteps(runtime& rt, const graph::csr_graph& graph, program_body& program,
                       const settings& how);

[[noreturn]] void refuse_target(const graph::csr_graph& graph, vertex from, std::size_t superstep,
                                std::size_t to);

}  // namespace lockstep::detail::pregel
