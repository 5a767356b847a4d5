# What the readers of graphs and of data sets share. It has no public header, and each shared
# library that needs it has a hidden copy, so it must keep no state.
add_library(lockstep_input STATIC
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
target_include_directories(lockstep_input INTERFACE ${PROJECT_SOURCE_DIR}/algorithms
                           PUBLIC ${PROJECT_SOURCE_DIR}/support)
add_library(lockstep::input ALIAS lockstep_input)
target_link_libraries(lockstep_input PUBLIC lockstep::lockstep PRIVATE ZLIB::ZLIB)
lockstep_warnings(lockstep_input)
target_compile_options(lockstep_input PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>)
# The files are small and have the same headers, so they compile much sooner together.
set_target_properties(lockstep_input PROPERTIES
  POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
