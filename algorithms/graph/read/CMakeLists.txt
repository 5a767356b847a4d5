find_package(EXPAT REQUIRED)

add_library(lockstep_graph_readers OBJECT
  collect/attributed_graph.cpp
  collect/listed_graph.cpp
  collect/name_table.cpp
  collect/parsed_edges.cpp
  fields.cpp
  formats/binary.cpp
  formats/dimacs.cpp
  formats/edge_list/columns.cpp
  formats/edge_list/edge_list.cpp
  formats/edge_list/header.cpp
  formats/edge_list/weight_column.cpp
  formats/gml/gml.cpp
  formats/gml/tokens.cpp
  formats/graphalytics.cpp
  formats/graphml/graphml.cpp
  formats/graphml/xml.cpp
  formats/matrix_market.cpp
  formats/metis/header.cpp
  formats/metis/metis.cpp
  formats/pajek.cpp
  load.cpp
  reading.cpp
  recognise.cpp
  rows/block_parser.cpp
  rows/doubtful_rows.cpp
  rows/read_rows.cpp)
target_link_libraries(lockstep_graph_readers PRIVATE lockstep::input EXPAT::EXPAT)
set_target_properties(lockstep_graph_readers PROPERTIES POSITION_INDEPENDENT_CODE ON)
lockstep_warnings(lockstep_graph_readers)

target_sources(lockstep_graph PRIVATE $<TARGET_OBJECTS:lockstep_graph_readers>)
target_link_libraries(lockstep_graph PRIVATE lockstep::input EXPAT::EXPAT)
