#include "plugin/engines/vulkan/driver.hpp"

#include <fmt/core.h>

#include <atomic>

#include "plugin/engines/engine.hpp"
#include "plugin/support/shared_library.hpp"

namespace quarry::vulkan {
namespace {

std::string name_of(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return "VK_ERROR_OUT_OF_HOST_MEMORY";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return "VK_ERROR_OUT_OF_DEVICE_MEMORY";
    case VK_ERROR_INITIALIZATION_FAILED:
      return "VK_ERROR_INITIALIZATION_FAILED";
    case VK_ERROR_DEVICE_LOST:
      return "VK_ERROR_DEVICE_LOST";
    case VK_ERROR_MEMORY_MAP_FAILED:
      return "VK_ERROR_MEMORY_MAP_FAILED";
    case VK_ERROR_FEATURE_NOT_PRESENT:
      return "VK_ERROR_FEATURE_NOT_PRESENT";
    case VK_ERROR_TOO_MANY_OBJECTS:
      return "VK_ERROR_TOO_MANY_OBJECTS";
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return "VK_ERROR_INCOMPATIBLE_DRIVER (no Vulkan driver is installed, or none can be loaded)";
    default:
      return fmt::format("VkResult {}", static_cast<int>(result));
  }
}

PFN_vkGetInstanceProcAddr open_loader() {
  try {
    return SharedLibrary("libvulkan.so.1").require<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  } catch (const LibraryError& error) {
    throw EngineError(fmt::format("no Vulkan loader (the package libvulkan1): {}", error.what()));
  }
}

}  // namespace

void check(VkResult result, std::string_view call) {
  if (result < VK_SUCCESS) throw EngineError(fmt::format("{}: {}", call, name_of(result)));
}

Instance::Instance() {
  const PFN_vkGetInstanceProcAddr find = open_loader();
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  if (create == nullptr || find(nullptr, "vkEnumerateInstanceVersion") == nullptr) {
    throw EngineError("the Vulkan loader is version 1.0, and 1.1 is needed");
  }
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "Quarry", .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  check(create(&info, nullptr, &handle_), "vkCreateInstance");

  const auto require = [&](const char* name) {
    if (const PFN_vkVoidFunction function = find(handle_, name)) return function;
    if (DestroyInstance != nullptr) DestroyInstance(handle_, nullptr);
    throw EngineError(fmt::format("the Vulkan loader has no {}", name));
  };
#define QUARRY_BIND(name) (name) = reinterpret_cast<PFN_vk##name>(require("vk" #name));
  QUARRY_VULKAN_FUNCTIONS(QUARRY_BIND)
#undef QUARRY_BIND
}

// The loader unloads the drivers along with the last instance, and after some 28 such rounds NVIDIA's cannot be loaded
// again in this process. So one instance is kept for good: the second, as a miner on CUDA makes only one, to list
// cards.
Instance::~Instance() {
  static std::atomic<bool> listed = false;
  static std::atomic<VkInstance> kept = VK_NULL_HANDLE;
  VkInstance none = VK_NULL_HANDLE;
  if (listed.exchange(true) && kept.compare_exchange_strong(none, handle_)) return;
  DestroyInstance(handle_, nullptr);
}

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
  u32 count = 0;
  const VkResult counted = EnumeratePhysicalDevices(handle_, &count, nullptr);
  // This is how the loader says that drivers are installed and none has a device.
  if (counted == VK_ERROR_INITIALIZATION_FAILED) return {};
  check(counted, "vkEnumeratePhysicalDevices");
  std::vector<VkPhysicalDevice> devices(count);
  if (count != 0) check(EnumeratePhysicalDevices(handle_, &count, devices.data()), "vkEnumeratePhysicalDevices");
  devices.resize(count);
  return devices;
}

}  // namespace quarry::vulkan
