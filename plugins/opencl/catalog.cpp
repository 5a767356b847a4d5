#include "opencl/catalog.hpp"

#include <array>
#include <charconv>
#include <cstdio>
#include <map>
#include <utility>

namespace lockstep::opencl {
namespace {

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// From extensions, which not every release of the headers has.
constexpr cl_device_info khr_pci_bus_info = 0x410f;
constexpr cl_device_info nv_pci_bus = 0x4008;
constexpr cl_device_info nv_pci_slot = 0x4009;
constexpr cl_device_info nv_pci_domain = 0x400a;
constexpr cl_device_info amd_topology = 0x4037;

struct amd_place {
  static constexpr cl_uint pcie = 1;
  cl_uint type;
  std::array<cl_uchar, 17> unused;
  cl_uchar bus, device, function;
};

template <class T>
T property(cl_device_id id, cl_device_info name) {
  return query<T>(cl().GetDeviceInfo, name, id);
}

bool has_extension(cl_device_id id, const std::string& name) {
  const std::string all = " " + property<std::string>(id, CL_DEVICE_EXTENSIONS) + " ";
  return all.find(" " + name + " ") != std::string::npos;
}

std::string spell_address(cl_uint domain, cl_uint bus, cl_uint device, cl_uint function) {
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", domain, bus, device, function);
  return text.data();
}

std::string pci_address_of(cl_device_id id) {
  if (has_extension(id, "cl_khr_pci_bus_info")) {
    const auto place = property<std::array<cl_uint, 4>>(id, khr_pci_bus_info);
    return spell_address(place[0], place[1], place[2], place[3]);
  }
  if (has_extension(id, "cl_nv_device_attribute_query")) {
    cl_uint bus = 0;
    if (cl().GetDeviceInfo(id, nv_pci_bus, sizeof bus, &bus, nullptr) != CL_SUCCESS) return {};
    const auto slot = property<cl_uint>(id, nv_pci_slot);
    return spell_address(property<cl_uint>(id, nv_pci_domain), bus, slot >> 3, slot & 7);
  }
  if (has_extension(id, "cl_amd_device_attribute_query")) {
    const auto place = property<amd_place>(id, amd_topology);
    if (place.type == amd_place::pcie) {
      return spell_address(0, place.bus, place.device, place.function);
    }
  }
  return {};
}

hardware::category category_of(cl_device_id id) {
  const auto type = property<cl_device_type>(id, CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return hardware::category::gpu;
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? hardware::category::cpu : hardware::category::other;
}

hardware inspect(cl_platform_id platform, cl_device_id id) {
  const auto floats = property<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  return {.platform = platform,
          .id = id,
          .kind = category_of(id),
          .name = property<std::string>(id, CL_DEVICE_NAME),
          .pci_address = pci_address_of(id),
          .memory_bytes = property<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
          .largest_allocation = property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .largest_group = property<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
          .compute_units = property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS),
          .has_compiler = property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE,
          .has_double = has_extension(id, "cl_khr_fp64"),
          .keeps_subnormals = (floats & CL_FP_DENORM) != 0,
          .rounds_quotients_correctly = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
          .is_pocl = query<std::string>(cl().GetPlatformInfo, CL_PLATFORM_NAME, platform) ==
                     "Portable Computing Language",
          .driver_major =
              leading_number(query<std::string>(cl().GetDeviceInfo, CL_DRIVER_VERSION, id))};
}

// A failure gives an empty list, so that one broken driver does not hide the others.
template <class Id, class Function, class... Arguments>
std::vector<Id> list_ids(Function function, Arguments... arguments) {
  cl_uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (function(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

// An older driver has null entries for the functions that 1.2 added.
bool is_usable(cl_device_id id) {
  const auto version = property<std::string>(id, CL_DEVICE_VERSION);
  return property<cl_bool>(id, CL_DEVICE_AVAILABLE) != CL_FALSE &&
         !version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1");
}

std::vector<hardware> find_devices() {
  const auto platforms = list_ids<cl_platform_id>(cl().GetPlatformIDs);
  if (platforms.empty()) {
    throw failure(LOCKSTEP_UNAVAILABLE,
                  "there is no OpenCL platform; install the GPU's OpenCL driver, or "
                  "pocl-opencl-icd for the CPU, which registers itself in /etc/OpenCL/vendors");
  }
  std::multimap<hardware::category, hardware> devices;
  std::string searched;
  for (cl_platform_id platform : platforms) {
    if (!searched.empty()) searched += ", ";
    searched += query<std::string>(cl().GetPlatformInfo, CL_PLATFORM_NAME, platform);
    const cl_device_type every_type = CL_DEVICE_TYPE_ALL;
    for (cl_device_id id : list_ids<cl_device_id>(cl().GetDeviceIDs, platform, every_type)) {
      if (is_usable(id)) devices.emplace(category_of(id), inspect(platform, id));
    }
  }
  if (devices.empty()) {
    throw failure(LOCKSTEP_UNAVAILABLE, "no device with OpenCL 1.2 or later is available from " +
                                            searched + "; clinfo shows what the drivers see");
  }
  std::vector<hardware> ordered;
  ordered.reserve(devices.size());
  for (auto& [kind, device] : devices) ordered.push_back(std::move(device));
  return ordered;
}

}  // namespace

const std::vector<hardware>& catalog() {
  // Never destroyed, as a program's own static objects may still hold devices at exit.
  static const auto* const devices = new std::vector<hardware>(find_devices());
  return *devices;
}

void describe(const hardware& device, lockstep_device_info& info) {
  plugin::set_text(info.name, device.name);
  plugin::set_text(info.pci_address, device.pci_address);
  plugin::set_text(info.language, device.has_compiler ? "opencl" : "");
  info.memory_bytes = device.memory_bytes;
  info.largest_allocation = device.largest_allocation;
  info.compute_units = device.compute_units;
  info.largest_group = static_cast<std::uint32_t>(device.largest_group);
  info.has_double = device.has_double;
}

}  // namespace lockstep::opencl
