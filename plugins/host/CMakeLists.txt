lockstep_plugin(host host.c reduce.c)
set_target_properties(plugin_host PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
# C99 cannot leave a parameter unnamed.
target_compile_options(plugin_host PRIVATE -Wno-unused-parameter -ffp-contract=off -fno-fast-math)
