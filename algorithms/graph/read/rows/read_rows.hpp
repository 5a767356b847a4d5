#pragma once

#include "../collect/parsed_edges.hpp"
#include "../reading.hpp"
#include "block_report.hpp"
#include "row_layout.hpp"

namespace lockstep::graph::readers {

/// Parses the open file's rows in parallel and adds them to `edges`. Throws at the earliest bad
/// one.
block_report read_rows(reading& in, const row_layout& layout, parsed_edges& edges);

/// The graph of a file whose rows hold indexes.
csr_graph read_indexed_rows(reading& in, const row_layout& layout);

/// Warns of rows that may have been misread, and of fewer rows than were declared.
void voice_doubts(reading& in, const row_layout& layout, const block_report& body,
                  const csr_graph& graph);

}  // namespace lockstep::graph::readers
