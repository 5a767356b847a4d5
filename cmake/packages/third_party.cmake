# CPack runs this on the files that it is about to pack. It gives the tarball the libraries that it
# needs, and every package the licences of others' code in it.

function(carry_libraries prefix carried)
  file(GLOB ours ${prefix}/${CPACK_LOCKSTEP_LIBDIR}/liblockstep*.so.${CPACK_PACKAGE_VERSION}
                 ${prefix}/${CPACK_LOCKSTEP_BINDIR}/lockstep)
  list(FILTER ours EXCLUDE REGEX "liblockstep_mpi[^/]*$")  # MPI must be the launcher's own
  # A process cannot have two C or C++ runtimes, and libudev goes with the system's udev.
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${ours} RESOLVED_DEPENDENCIES_VAR needed
       PRE_EXCLUDE_REGEXES "^ld(-|64)" "^liblockstep"
                           "^lib(c|c[+][+]|c[+][+]abi|dl|gcc_s|m|pthread|rt|stdc[+][+]|udev)[.]so")

  # oneTBB loads its allocator from its own folder, and is slower without.
  foreach(library IN LISTS needed)
    if(library MATCHES "^(.*)/libtbb[.]so" AND EXISTS ${CMAKE_MATCH_1}/libtbbmalloc.so.2)
      list(APPEND needed ${CMAKE_MATCH_1}/libtbbmalloc.so.2)
    endif()
  endforeach()

  set(originals "")
  file(MAKE_DIRECTORY ${prefix}/${CPACK_LOCKSTEP_CARRIED})
  foreach(library IN LISTS needed)
    cmake_path(GET library FILENAME soname)
    file(REAL_PATH ${library} original)
    file(COPY_FILE ${original} ${prefix}/${CPACK_LOCKSTEP_CARRIED}/${soname})
    list(APPEND originals ${original})
  endforeach()
  set(${carried} ${originals} PARENT_SCOPE)
endfunction()

set(carried "")
if(CPACK_GENERATOR STREQUAL "DEB")
  set(prefix ${CPACK_TEMPORARY_DIRECTORY}/base${CPACK_PACKAGING_INSTALL_PREFIX})
else()
  set(prefix ${CPACK_TEMPORARY_DIRECTORY})
  carry_libraries(${prefix} carried)
endif()

execute_process(COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/licences.py
                        ${prefix}/${CPACK_LOCKSTEP_DOCDIR}/third-party
                        ${CPACK_LOCKSTEP_COMPILED_IN} ${carried}
                COMMAND_ERROR_IS_FATAL ANY)
