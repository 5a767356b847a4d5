# The headers, the manual, and a CMake package that finds everything relative to itself.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lockstep)

install(DIRECTORY include/lockstep TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# What the manual links to.
install(DIRECTORY apps/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/apps PATTERN CMakeLists.txt EXCLUDE)
file(RELATIVE_PATH docs_to_headers ${CMAKE_INSTALL_FULL_DOCDIR}/include
     ${CMAKE_INSTALL_FULL_INCLUDEDIR}/lockstep)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/doc_links)
file(CREATE_LINK ${docs_to_headers} ${PROJECT_BINARY_DIR}/doc_links/lockstep SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/doc_links/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/include)

install(EXPORT lockstep-base NAMESPACE lockstep:: DESTINATION ${package_dir})
if(TARGET lockstep::mpi)
  install(EXPORT lockstep-mpi NAMESPACE lockstep:: DESTINATION ${package_dir} COMPONENT mpi)
endif()

configure_file(cmake/lockstep-config.cmake.in lockstep-config.cmake @ONLY)
# Source that compiles against one version compiles against every later one.
write_basic_package_version_file(lockstep-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/lockstep-config.cmake
              ${PROJECT_BINARY_DIR}/lockstep-config-version.cmake
        DESTINATION ${package_dir})

# Builds what is installed, and no test or example.
add_custom_target(lockstep_installed)
foreach(part lockstep_shared lockstep_mpi_shared lockstep_graph_shared lockstep_learn_shared
             lockstep_rl_shared lockstep_train_shared lockstep_cli plugins)
  if(TARGET ${part})
    add_dependencies(lockstep_installed ${part})
  endif()
endforeach()
