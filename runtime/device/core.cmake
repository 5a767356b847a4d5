# Devices, buffers, streams and the conformance suite. They need only the standard library, libdl
# and definitions of `detail::unpinned` and `detail::this_thread`, so that a GPU machine can build
# them alone.
set(lockstep_device_core
  device/buffer.cpp
  device/check.cpp
  device/check_kernels.cpp
  device/check_products.cpp
  device/check_reductions.cpp
  device/clique.cpp
  device/conveyor.cpp
  device/device.cpp
  device/plugin_files.cpp
  device/plugins.cpp
  device/product.cpp
  device/queue.cpp
  device/stream.cpp
  ../support/os/shared_library.cpp
  workers/fork_guard.cpp)
list(TRANSFORM lockstep_device_core PREPEND ${CMAKE_CURRENT_LIST_DIR}/../)
