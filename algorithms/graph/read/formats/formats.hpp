// A reader for each format. Each takes a `reading` whose file is open and unread, and throws
// `load_error`.
#pragma once

#include "../reading.hpp"
#include "../rows/row_layout.hpp"

namespace lockstep::graph::readers {

csr_graph read_edge_list(reading& in);
csr_graph read_matrix_market(reading& in);
csr_graph read_metis(reading& in);
csr_graph read_dimacs(reading& in);
csr_graph read_graphalytics(reading& in);
csr_graph read_pajek(reading& in);
csr_graph read_gml(reading& in);
csr_graph read_graphml(reading& in);
csr_graph read_binary_file(reading& in);

/// The open file's format, by its content or else by its name. Nearly any text passes for an edge
/// list, so this throws for the formats that are known but not read.
format recognise(reading& in);

bool has_binary_signature(byte_stream& stream);
bool has_matrix_market_banner(const file_head& head);
bool has_dimacs_problem(const file_head& head);
/// Throws if the file is as good an edge list.
bool has_metis_shape(const file_head& head, bool named_so);
/// Whether the file is one of a pair X.e and X.v.
bool is_graphalytics(const std::filesystem::path& file);

/// Works out the separator, the header and the columns of the open file.
row_layout edge_list_layout(reading& in);

}  // namespace lockstep::graph::readers
