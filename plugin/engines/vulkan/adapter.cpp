#include "plugin/engines/vulkan/adapter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/vulkan/catalog.hpp"

namespace quarry::vulkan {
namespace {

constexpr u32 kGroupSize = 128;  ///< The most that every device allows.
constexpr u32 kNoncesPerUnit = 1024;
/// Only NVIDIA's and AMD's drivers count their compute units.
constexpr u32 kAssumedUnits = 16;
/// A grid takes a fraction of a millisecond on a card and a few on integrated graphics; watchdogs allow seconds.
constexpr u32 kGridsPerDispatch = 64;

/// A driver's text, which need not be terminated.
template <std::size_t Size>
std::string_view text(const char (&field)[Size]) {
  return {field, strnlen(field, Size)};
}

/// What a device says of itself. A part that it does not offer stays zero.
struct Properties {
  Properties(const Instance& vk, VkPhysicalDevice device) {
    vk.GetPhysicalDeviceProperties(device, &core);
    if (core.apiVersion < VK_API_VERSION_1_1) return;

    u32 count = 0;
    check(vk.EnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr), kListExtensions);
    std::vector<VkExtensionProperties> extensions(count);
    check(vk.EnumerateDeviceExtensionProperties(device, nullptr, &count, extensions.data()), kListExtensions);

    VkPhysicalDeviceProperties2 chain{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &ids};
    const auto ask = [&](std::string_view extension, auto& part) {
      const bool offered =
          std::ranges::any_of(extensions, [&](const auto& each) { return text(each.extensionName) == extension; });
      if (offered) part.pNext = std::exchange(chain.pNext, &part);
      return offered;
    };
    has_pci = ask(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, pci);
    ask(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, driver);
    ask(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME, nvidia);
    ask(VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME, amd);
    vk.GetPhysicalDeviceProperties2(device, &chain);
  }

  u32 compute_units() const {
    if (nvidia.shaderSMCount != 0) return nvidia.shaderSMCount;
    const u32 units = amd.shaderEngineCount * amd.shaderArraysPerEngineCount * amd.computeUnitsPerShaderArray;
    return units != 0 ? units : kAssumedUnits;
  }

  static constexpr std::string_view kListExtensions = "vkEnumerateDeviceExtensionProperties";
  VkPhysicalDeviceProperties core{};
  VkPhysicalDeviceIDProperties ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  VkPhysicalDevicePCIBusInfoPropertiesEXT pci{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver id is not read.
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCorePropertiesAMD amd{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD};
  bool has_pci = false;
};

DeviceClass class_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) return DeviceClass::kSoftware;
  return type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ? DeviceClass::kIntegrated : DeviceClass::kDiscrete;
}

std::string api_version(u32 version) {
  return fmt::format("Vulkan {}.{}", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version));
}

DeviceInfo identify(const Properties& properties, u32 ordinal) {
  const auto& core = properties.core;
  const auto& driver = properties.driver;
  DeviceInfo info{.engine = EngineKind::kVulkan, .ordinal = ordinal, .device_class = class_of(core.deviceType)};
  info.name = text(core.deviceName);
  info.driver = text(driver.driverName).empty()
                    ? fmt::format("driver {:#x} of vendor {:#06x}", core.driverVersion, core.vendorID)
                    : fmt::format("{} {}", text(driver.driverName), text(driver.driverInfo));
  info.driver += ", " + api_version(core.apiVersion);
  if (const auto& pci = properties.pci; properties.has_pci) {
    info.pci = PciAddress{pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction};
  }
  Uuid uuid;
  std::ranges::copy(properties.ids.deviceUUID, uuid.bytes.begin());
  if (uuid != Uuid{}) info.uuid = uuid;
  return info;
}

/// A family without graphics if there is one, so that a desktop's frames do not queue behind batches.
bool choose_queue(const Instance& vk, Adapter& adapter) {
  u32 count = 0;
  vk.GetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vk.GetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count, families.data());
  for (const VkQueueFlags unwanted : {VkQueueFlags{VK_QUEUE_GRAPHICS_BIT}, VkQueueFlags{}}) {
    for (u32 i = 0; i < count; ++i) {
      if ((families[i].queueFlags & (VK_QUEUE_COMPUTE_BIT | unwanted)) != VK_QUEUE_COMPUTE_BIT) continue;
      adapter.queue_family = i;
      adapter.timestamp_bits = families[i].timestampValidBits;
      return true;
    }
  }
  return false;
}

void size_work(const Properties& properties, Adapter& adapter) {
  const VkPhysicalDeviceLimits& limits = properties.core.limits;
  adapter.nanoseconds_per_tick = limits.timestampPeriod;
  adapter.group_size = std::min({kGroupSize, limits.maxComputeWorkGroupSize[0], limits.maxComputeWorkGroupInvocations});
  const u32 most_groups = limits.maxComputeWorkGroupCount[0];
  const bool software = adapter.info.device_class == DeviceClass::kSoftware;
  const u32 groups = std::min(software ? 1 : properties.compute_units() * (kNoncesPerUnit / kGroupSize), most_groups);
  adapter.grid = groups * adapter.group_size;
  adapter.largest_dispatch = std::min(kGridsPerDispatch, most_groups / groups) * adapter.grid;
}

Adapter describe(const Instance& vk, VkPhysicalDevice device, u32 ordinal) {
  const Properties properties(vk, device);
  Adapter adapter{.handle = device, .info = identify(properties, ordinal)};
  if (properties.core.apiVersion < VK_API_VERSION_1_1) {
    adapter.info.why_unusable = "its driver offers " + api_version(properties.core.apiVersion) + ", and 1.1 is needed";
  } else if (!choose_queue(vk, adapter)) {
    adapter.info.why_unusable = "it has no Vulkan compute queue";
  } else {
    size_work(properties, adapter);
    VkPhysicalDeviceFeatures features{};
    vk.GetPhysicalDeviceFeatures(device, &features);
    adapter.has_int64 = features.shaderInt64 == VK_TRUE;
    for (const Shader& shader : kShaders) {
      if (adapter.has_int64 || !shader.needs_int64) adapter.info.variants.push_back({std::string(shader.id), ""});
    }
  }
  return adapter;
}

}  // namespace

std::vector<Adapter> list_adapters(const Instance& vk) {
  std::vector<Adapter> adapters;
  for (VkPhysicalDevice device : vk.physical_devices()) {
    adapters.push_back(describe(vk, device, static_cast<u32>(adapters.size())));
  }
  return adapters;
}

}  // namespace quarry::vulkan
