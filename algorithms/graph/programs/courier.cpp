#include "courier.hpp"

#include <algorithm>

namespace lockstep::detail::pregel {
namespace {

/// Takes the items before `bound` off the front of `rest`.
range take_before(const mail& items, range& rest, address bound) {
  const range taken(rest.start(), items.seek(rest, bound));
  rest = {taken.stop(), rest.stop()};
  return taken;
}

bool starts_before(const mail& items, range rest, std::size_t stop) {
  return !rest.empty() && items[rest.start()].to < stop;
}

std::span<const vertex> copy_senders(const mail& notices, range which, vertex* room) {
  for (const std::size_t i : which) room[i - which.start()] = notices[i].from;
  return {room, which.size()};
}

/// Who has posted cannot be predicted, so every neighbour is written and only some are kept.
std::span<const vertex> copy_marked(std::span<const vertex> neighbours, const mask* marks,
                                    vertex* room) {
  std::size_t kept = 0;
  for (const vertex u : neighbours) {
    room[kept] = u;
    kept += marks[u / group_size] >> (u % group_size) & 1;
  }
  return {room, kept};
}

std::span<const vertex> senders_in(const block_map::piece& part, const graph::adjacency& lists) {
  const std::span<const vertex> all = lists.neighbours(part.hub);
  return {std::ranges::lower_bound(all, part.first_sender),
          std::ranges::lower_bound(all, part.stop_sender)};
}

}  // namespace

void courier::start(const traffic& routes, const job& work) {
  routes_ = &routes;
  groups_ = routes.map.blocks()[work.block].groups;
  pieces_ = routes.map.blocks()[work.block].pieces;
  letters_ = work.letters;
  notices_ = work.notices;
  order_.superstep = routes.state.superstep;
  order_.block = work.block;
}

bool courier::next_group() {
  const std::vector<mask>& awake = routes_->state.awake;
  const std::size_t with_mail = next_group_with_mail();
  std::size_t group = groups_.start();
  while (group < with_mail && awake[group] == 0) ++group;
  if (group == groups_.stop()) return false;
  groups_ = {group + 1, groups_.stop()};

  order_.vertices = routes_->map.vertices_of({group, group + 1});
  order_.awake = awake[group];
  order_.with_parcel = 0;
  const mask hubs = add_hubs();
  add_letters(hubs);
  order_.reads_every_arc = routes_->combined && order_.with_parcel == 0 && every_arc_has_a_post();
  if (!routes_->pulled) {
    add_pushed(hubs);
  } else if (!order_.reads_every_arc) {
    add_pulled(routes_->map.members(group) & ~hubs);
  }
  return true;
}

parcel courier::parcel_for(const block_map::piece& part) {
  const auto stretch_of = [&part](const mail& items, range rest) {
    take_before(items, rest, {part.hub, part.first_sender});
    return take_before(items, rest, {part.hub, part.stop_sender});
  };
  parcel contents;
  contents.letters = routes_->state.letters.items(stretch_of(routes_->state.letters, letters_));
  if (routes_->pulled) {
    const auto in = senders_in(part, routes_->graph.in());
    const auto out = senders_in(part, routes_->graph.out());
    contents.posters = posters_among(in, out, room_to_pull(in.size(), out.size()));
  } else {
    const range notices = stretch_of(routes_->notices, notices_);
    contents.posters = copy_senders(routes_->notices, notices, room_for(notices.size()));
  }
  return contents;
}

std::size_t courier::next_group_with_mail() const {
  if (routes_->pulled) return groups_.start();
  const auto group_at = [this](const mail& items, range rest) -> std::size_t {
    return rest.empty() ? groups_.stop() : items[rest.start()].to / group_size;
  };
  return std::min(group_at(routes_->state.letters, letters_), group_at(routes_->notices, notices_));
}

mask courier::add_hubs() {
  const std::span<const block_map::piece> pieces = routes_->map.pieces();
  mask hubs = 0;
  for (; !pieces_.empty(); pieces_ = {pieces_.start() + 1, pieces_.stop()}) {
    const vertex hub = pieces[pieces_.start()].hub;
    if (hub >= order_.vertices.stop()) break;
    if (hub < order_.vertices.start()) continue;
    range& own = open(hub).pieces;
    own = {own.empty() ? pieces_.start() : own.start(), pieces_.start() + 1};
    hubs |= bit_of(hub);
  }
  return hubs;
}

void courier::add_letters(mask hubs) {
  const mail& letters = routes_->state.letters;
  while (starts_before(letters, letters_, order_.vertices.stop())) {
    const vertex to = letters[letters_.start()].to;
    const range own = take_before(letters, letters_, {to + 1, 0});
    if ((hubs & bit_of(to)) == 0) open(to).letters = letters.items(own);
  }
}

void courier::add_pushed(mask hubs) {
  const mail& notices = routes_->notices;
  range rest = take_before(notices, notices_, {static_cast<vertex>(order_.vertices.stop()), 0});
  vertex* room = room_for(rest.size());
  while (!rest.empty()) {
    const vertex to = notices[rest.start()].to;
    const range own = take_before(notices, rest, {to + 1, 0});
    if ((hubs & bit_of(to)) != 0) continue;
    open(to).posters = copy_senders(notices, own, room);
    room += own.size();
  }
}

void courier::add_pulled(mask recipients) {
  const graph::adjacency& in = routes_->graph.in();
  const graph::adjacency& out = routes_->graph.out();
  const auto first = static_cast<vertex>(order_.vertices.start());
  vertex* room = room_to_pull(arcs_of(in, first, recipients), arcs_of(out, first, recipients));
  for (mask rest = recipients; rest != 0; rest = without_first(rest)) {
    const vertex v = first + first_of(rest);
    const auto posters = posters_among(in.neighbours(v), out.neighbours(v), room);
    if (posters.empty()) continue;
    open(v).posters = posters;
    if (posters.data() == room) room += posters.size();
  }
}

parcel& courier::open(vertex v) {
  parcel& own = order_.parcels[v % group_size];
  if ((order_.with_parcel & bit_of(v)) == 0) own = {};
  order_.with_parcel |= bit_of(v);
  return own;
}

vertex* courier::room_for(std::size_t posters) {
  if (posters_.size() < posters) posters_.resize(posters);
  return posters_.data();
}

vertex* courier::room_to_pull(std::size_t in_arcs, std::size_t out_arcs) {
  if (every_arc_has_a_post()) return nullptr;
  return room_for(routes_->total.in_copies == 0 ? in_arcs : 2 * (in_arcs + out_arcs));
}

bool courier::every_arc_has_a_post() const {
  return routes_->pulled && routes_->total.in_copies == 0 &&
         routes_->total.out_copies == routes_->graph.out().targets().size();
}

/// Those of a vertex's in- and out-neighbours that have posted towards it.
std::span<const vertex> courier::posters_among(std::span<const vertex> in,
                                               std::span<const vertex> out, vertex* room) const {
  const post_marks& posted = routes_->state.posted;
  if (every_arc_has_a_post()) return in;
  if (routes_->total.in_copies == 0) return copy_marked(in, posted.to_out.data(), room);

  vertex* const aside = room + in.size() + out.size();
  const auto along = copy_marked(in, posted.to_out.data(), aside);
  const auto against = copy_marked(out, posted.to_in.data(), aside + in.size());
  return {room, std::ranges::merge(along, against, room).out};
}

}  // namespace lockstep::detail::pregel
