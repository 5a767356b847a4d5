# What the readers of graphs and of data sets share. It is installed for them to link, and has no
# public header.
lockstep_library(lockstep_input input
  bytes/byte_stream.cpp
  bytes/gunzip.cpp
  bytes/source.cpp
  bytes/utf16.cpp
  memory.cpp
  refusals.cpp
  table/column_names.cpp
  table/row.cpp
  table/separator.cpp
  text/decimals.cpp
  text/file_head.cpp
  text/quoted_lines.cpp
  text/text_blocks.cpp
  text/words.cpp)
target_include_directories(lockstep_input INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/algorithms>)
target_link_libraries(lockstep_input PRIVATE ZLIB::ZLIB)
# The files are small and have the same headers, so they compile much sooner together.
set_target_properties(lockstep_input PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
