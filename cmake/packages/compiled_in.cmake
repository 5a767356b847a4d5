# Sets `compiled_in` to a header of each library that is compiled into ours, and has a licence too.
set(compiled_in "")
foreach(header CLI/CLI.hpp nlohmann/json.hpp Random123/philox.h xxhash.h)
  unset(found)
  find_file(found ${header} NO_CACHE)
  if(found)
    list(APPEND compiled_in ${found})
  endif()
endforeach()
