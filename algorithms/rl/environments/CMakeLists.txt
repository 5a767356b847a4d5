target_sources(lockstep_rl PRIVATE
  built_in.cpp environment.cpp shared_object.cpp simulator_batch.cpp snapshot.cpp step_reports.cpp)
target_link_libraries(lockstep_rl PRIVATE ${CMAKE_DL_LIBS})

# angles.hpp counts on every operation rounding as written, whatever flags a parent project sets.
set_source_files_properties(built_in.cpp TARGET_DIRECTORY lockstep_rl PROPERTIES
                            COMPILE_OPTIONS "-ffp-contract=off;-fno-fast-math")
