lockstep_benchmark(dynamic SOURCES main.cpp phaser.cpp)

# Java runs the source file as it is, which takes a JDK.
find_package(Java 11 QUIET COMPONENTS Development)
if(Java_FOUND)
  target_compile_definitions(bench_dynamic PRIVATE
    LOCKSTEP_JAVA="${Java_JAVA_EXECUTABLE}"
    LOCKSTEP_PHASER_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/PhaserPeer.java")
else()
  message(STATUS "Lockstep: the dynamic barrier's benchmark leaves out Phaser, which needs a JDK")
endif()
