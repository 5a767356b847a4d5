// Gives the graph of `lockstep graph pagerank --generate RECIPE` to `gpu_trial spmv`, which is
// built without the graph library: the counts of vertices and arcs, then the in-arcs' offsets and
// sources, all as 32-bit numbers.

#include <cstdint>
#include <exception>
#include <iostream>
#include <span>
#include <vector>

#include <lockstep/graph/generate.hpp>
#include <lockstep/runtime.hpp>

namespace {

void write_numbers(std::span<const std::uint32_t> numbers) {
  std::cout.write(reinterpret_cast<const char*>(numbers.data()),
                  std::ssize(std::as_bytes(numbers)));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: write_graph RECIPE | gpu_trial spmv ...\n";
    return 2;
  }
  lockstep::runtime rt;
  const auto graph = lockstep::graph::generate(rt, argv[1]);
  const lockstep::graph::adjacency& arcs = graph.in();
  if (arcs.targets().size() > INT32_MAX) throw lockstep::error("the graph has too many arcs");

  std::vector<std::uint32_t> front{static_cast<std::uint32_t>(graph.vertex_count()),
                                   static_cast<std::uint32_t>(arcs.targets().size())};
  for (const std::uint64_t each : arcs.offsets()) front.push_back(static_cast<std::uint32_t>(each));
  write_numbers(front);
  write_numbers(arcs.targets());
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "write_graph: " << error.what() << '\n';
  return 1;
}
