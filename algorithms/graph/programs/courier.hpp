#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/detail/program_body.hpp>

#include "agenda.hpp"
#include "block_map.hpp"
#include "mail.hpp"
#include "routing_state.hpp"

namespace lockstep::detail::pregel {

/// Where a superstep's messages are to be found.
struct traffic {
  const graph::csr_graph& graph;
  const block_map& map;
  const routing_state& state;
  const mail& notices;  ///< Empty if the posts are pulled.
  bool combined;
  bool pulled;
  activity total;
};

/// Makes up the parcels for one task. A parcel is the same whether its posts were pushed or pulled,
/// and is valid until the next call.
class courier {
 public:
  void start(const traffic& routes, const job& work);

  /// Moves on to the job's next group that may have something to do, or returns false.
  bool next_group();
  group_order& order() noexcept { return order_; }

  /// The parcel for a piece in the job's block.
  parcel parcel_for(const block_map::piece& part);

 private:
  std::size_t next_group_with_mail() const;
  mask add_hubs();
  void add_letters(mask hubs);
  void add_pushed(mask hubs);
  void add_pulled(mask recipients);

  parcel& open(vertex v);
  vertex* room_for(std::size_t posters);
  vertex* room_to_pull(std::size_t in_arcs, std::size_t out_arcs);
  bool every_arc_has_a_post() const;
  std::span<const vertex> posters_among(std::span<const vertex> in, std::span<const vertex> out,
                                        vertex* room) const;

  const traffic* routes_ = nullptr;
  // What is left of the job.
  range groups_;
  range pieces_;
  range letters_;
  range notices_;

  group_order order_;
  std::vector<vertex> posters_;
};

}  // namespace lockstep::detail::pregel
