#include "communities/contraction.hpp"

#include <cstdint>
#include <random>
#include <vector>

#include "../samples.hpp"
#include "communities/first_level.hpp"
#include "reference.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

TEST_CASE("contraction adds up the arcs between groups, however large a group is") {
  namespace multilevel = graph::multilevel;
  runtime rt({.workers = 3});
  const auto built =
      with_weights(random_sample(1, 6000, 130'000, graph::direction::directed), 2).build(rt);

  // Two groups that are each too large for one job, among many small ones.
  std::mt19937 random(3);
  std::vector<graph::vertex> labels(built.vertex_count());
  for (graph::vertex& label : labels) {
    label = static_cast<graph::vertex>(random() % 4 == 0 ? random() % 500 : random() % 2);
  }

  const auto fine = multilevel::first_level<std::uint32_t>(rt, built);
  multilevel::workshop<std::uint32_t> shop(rt, fine, 1);
  const multilevel::grouping groups(rt, fine.arcs_before, labels);
  REQUIRE(groups.members == labels.size());
  const auto coarse = multilevel::contract(shop, fine, groups);

  link_matrix expected = merged_by(links_of(built), groups.group_of);
  const std::vector<double> degrees = degrees_of(expected);
  link_matrix found(expected.size());
  for (graph::vertex group = 0; group < coarse.size(); ++group) {
    for (std::size_t arc : coarse.arcs(group))
      found[group][coarse.targets[arc]] = coarse.weight(arc);
    std::erase_if(expected[group],
                  [&](const auto& link) { return link.first == group || link.second == 0; });
    REQUIRE(coarse.degree(group) == expected[group].size());
    REQUIRE(coarse.strengths[group] == degrees[group]);
  }
  CHECK((found == expected));
}

}  // namespace
}  // namespace lockstep::test
