add_library(lockstep_train_readers OBJECT
  answers.cpp
  array_files.cpp
  array_header.cpp
  array_values.cpp
  load.cpp
  sheet.cpp
  table.cpp
  table_layout.cpp)
target_link_libraries(lockstep_train_readers PRIVATE lockstep::input)
lockstep_warnings(lockstep_train_readers)
lockstep_compile_quickly(lockstep_train_readers)
# The files are small and have the same headers, so they compile much sooner together.
set_target_properties(lockstep_train_readers PROPERTIES
  POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

target_sources(lockstep_train PRIVATE $<TARGET_OBJECTS:lockstep_train_readers>)
