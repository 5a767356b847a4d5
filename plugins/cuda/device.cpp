#include "device.hpp"

#include <array>
#include <cctype>
#include <string>

namespace lockstep::cuda {
namespace {

CUdevice gpu_at(std::uint32_t index) {
  CUdevice gpu = 0;
  check(driver().cuDeviceGet(&gpu, static_cast<int>(index)), "finding the device");
  return gpu;
}

int attribute(CUdevice gpu, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, gpu), "asking about the device");
  return value;
}

std::string name_of(CUdevice gpu) {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, gpu), "asking the device's name");
  return name.data();
}

/// In lower case, as Linux spells it. A GPU that is not on the bus may have none.
std::string pci_address_of(CUdevice gpu) {
  std::array<char, 32> address{};
  if (driver().cuDeviceGetPCIBusId(address.data(), address.size() - 1, gpu) != CUDA_SUCCESS) {
    return {};
  }
  for (char& c : address) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return address.data();
}

}  // namespace

void count_devices(std::uint32_t* count) {
  if (const CUresult result = driver().cuInit(0); result != CUDA_SUCCESS) {
    throw failure(LOCKSTEP_UNAVAILABLE, failure_of(result, "starting the NVIDIA driver").what());
  }
  // A driver runs the machine code of any toolkit up to its own major version.
  constexpr int built_with = CUDA_VERSION / 1000;
  if (const int supported = driver_major_version(); supported < built_with) {
    throw failure(LOCKSTEP_UNAVAILABLE,
                  "the NVIDIA driver supports CUDA " + std::to_string(supported) +
                      ", and the plug-in was built with CUDA " + std::to_string(built_with) +
                      "; update the driver, or build with an older toolkit");
  }
  int found = 0;
  check(driver().cuDeviceGetCount(&found), "counting the devices");
  *count = static_cast<std::uint32_t>(found);
}

void describe(std::uint32_t index, lockstep_device_info* info) {
  const CUdevice gpu = gpu_at(index);
  std::size_t bytes = 0;
  check(driver().cuDeviceTotalMem(&bytes, gpu), "asking the size of the device's memory");

  plugin::set_text(info->name, name_of(gpu));
  plugin::set_text(info->pci_address, pci_address_of(gpu));
  plugin::set_text(info->language, "cuda");
  info->memory_bytes = bytes;
  info->largest_allocation = bytes;
  info->compute_units =
      static_cast<std::uint32_t>(attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  info->largest_group =
      static_cast<std::uint32_t>(attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
  info->has_double = 1;
}

void open_device(std::uint32_t index, lockstep_device** device) {
  *device = new lockstep_device{static_cast<int>(index), gpu_at(index)};
}

// Access is never disabled again, because the program's own code may count on it.
int connect_devices(lockstep_device* device, lockstep_device* peer) noexcept {
  if (device == peer) return 1;
  CUresult enabled = CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
  plugin::attempt([&] {
    int is_possible = 0;
    check(driver().cuDeviceCanAccessPeer(&is_possible, device->gpu, peer->gpu), "finding a peer");
    if (is_possible == 0) return;
    const context_scope scope(device->context);
    enabled = driver().cuCtxEnablePeerAccess(peer->context, 0);
  });
  return enabled == CUDA_SUCCESS || enabled == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

int architecture_of(const lockstep_device& device) {
  return 10 * attribute(device.gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(device.gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

}  // namespace lockstep::cuda
