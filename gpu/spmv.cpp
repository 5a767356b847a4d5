// The product with a graph's transition matrix, which is the heart of a PageRank iteration.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <span>

#include "peers.hpp"
#include "trials.hpp"

namespace lockstep::gpu {
namespace {

std::vector<std::uint32_t> read_numbers(std::istream& in, std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  in.read(reinterpret_cast<char*>(numbers.data()), std::ssize(std::as_bytes(std::span(numbers))));
  if (!in) throw error("the graph on standard input is cut short");
  return numbers;
}

sparse_product product_for(std::istream& graph) {
  const std::vector<std::uint32_t> counts = read_numbers(graph, 2);
  const std::size_t rows = counts[0];
  sparse_product product{read_numbers(graph, rows + 1), read_numbers(graph, counts[1]),
                         std::vector<float>(counts[1]), std::vector<float>(rows)};

  std::vector<std::uint32_t> out_degrees(rows);
  for (const std::uint32_t column : product.columns) ++out_degrees.at(column);
  std::ranges::transform(product.columns, product.values.begin(), [&](std::uint32_t column) {
    return 1 / static_cast<float>(out_degrees[column]);
  });
  for (std::size_t row = 0; row < rows; ++row) product.x[row] = static_cast<float>(1 + row % 7);
  return product;
}

void verify(const sparse_product& product, const spmv_peer& peer) {
  const std::vector<float> y = peer.result();
  for (std::size_t row = 0; row < y.size(); ++row) {
    double due = 0;
    for (std::size_t i = product.offsets[row]; i < product.offsets[row + 1]; ++i) {
      due += double{product.values[i]} * product.x[product.columns[i]];
    }
    const bool is_close = std::abs(y[row] - due) <= 1e-3 * due;
    if (!is_close) throw error(peer.name + " is wrong in row " + std::to_string(row));
  }
}

}  // namespace

void race_spmv(const device& gpu, std::istream& graph, double iteration_seconds) {
  const sparse_product product = product_for(graph);
  const std::vector<spmv_peer> peers = products_for(gpu, product);
  std::vector<work> contenders(peers.size());
  std::ranges::transform(peers, contenders.begin(), &spmv_peer::multiply);
  const std::vector<pace> paces = race(contenders);

  std::printf("%zu vertices and %zu arcs, in float32\n", product.x.size(), product.columns.size());
  for (std::size_t i = 0; i < peers.size(); ++i) {
    verify(product, peers[i]);
    std::printf("  %-34s%9.3f ms\n", peers[i].name.c_str(), 1e3 * paces[i].seconds);
  }
  const double ratio = std::ranges::min(paces, {}, &pace::seconds).seconds / iteration_seconds;
  std::printf("  %-34s%9.3f ms  %.2f times as fast%s\n", "a whole PageRank iteration",
              1e3 * iteration_seconds, ratio, verdict(gpu, ratio >= 1));
}

}  // namespace lockstep::gpu
