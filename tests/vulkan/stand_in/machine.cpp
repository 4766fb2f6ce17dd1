// The stand-in's controls, and its entry points for instances and physical devices.
#include "tests/vulkan/stand_in/machine.hpp"

#include <algorithm>
#include <cstring>

namespace quarry::test::vulkan {
namespace {

World* make_world(const Machine& machine) {
  auto* world = new World{.machine = machine};
  for (const Card& card : machine.cards) world->cards.push_back({*world, card});
  return world;
}

std::atomic<World*>& installed() {
  static std::atomic<World*> world = make_world({});
  return world;
}

/// As the real loader does, this one loads the driver for a first instance and unloads it after the last. As NVIDIA's
/// does, the driver bears that only so often in one process.
constexpr std::size_t kMostDriverLoads = 28;
std::atomic<std::size_t> driver_loads = 0;
std::atomic<std::size_t> instances = 0;

struct Instance {
  Instance() { ++instances; }
  ~Instance() { --instances; }
  World& world = World::current();
};

const Card& card_of(VkPhysicalDevice device) { return as<CardState>(device).card; }

/// Answers either call of Vulkan's two-call idiom.
template <class Item>
VkResult enumerate(const std::vector<Item>& items, u32* count, Item* out) {
  *count = static_cast<u32>(out == nullptr ? items.size() : std::min<std::size_t>(*count, items.size()));
  if (out != nullptr) std::copy_n(items.begin(), *count, out);
  return *count < items.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult create_instance(const VkInstanceCreateInfo*, const VkAllocationCallbacks*, VkInstance* out) {
  World& world = World::current();
  std::unique_lock lock(world.mutex);
  world.changed.wait(lock, [&] { return !world.machine.hung_init || world.replaced; });
  if (!world.machine.has_driver) return VK_ERROR_INCOMPATIBLE_DRIVER;
  if (instances == 0 && ++driver_loads > kMostDriverLoads) return VK_ERROR_INCOMPATIBLE_DRIVER;
  *out = reinterpret_cast<VkInstance>(new Instance);
  return VK_SUCCESS;
}

VkResult list_devices(VkInstance instance, u32* count, VkPhysicalDevice* out) {
  std::vector<VkPhysicalDevice> devices;
  for (CardState& card : as<Instance>(instance).world.cards)
    devices.push_back(reinterpret_cast<VkPhysicalDevice>(&card));
  return devices.empty() ? VK_ERROR_INITIALIZATION_FAILED : enumerate(devices, count, out);
}

VkResult list_extensions(VkPhysicalDevice device, const char*, u32* count, VkExtensionProperties* out) {
  std::vector<VkExtensionProperties> extensions = {{VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME},
                                                   {VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME}};
  if (card_of(device).pci) extensions.push_back({VK_EXT_PCI_BUS_INFO_EXTENSION_NAME});
  return enumerate(extensions, count, out);
}

void core_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* out) {
  const Card& card = card_of(device);
  *out = {.apiVersion = VK_MAKE_API_VERSION(0, 1, card.minor_version, 0),
          .deviceType = card.device_class == DeviceClass::kSoftware     ? VK_PHYSICAL_DEVICE_TYPE_CPU
                        : card.device_class == DeviceClass::kIntegrated ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                                                                        : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
          .limits = {.maxComputeWorkGroupCount = {card.most_groups},
                     .maxComputeWorkGroupInvocations = 128,
                     .maxComputeWorkGroupSize = {128},
                     .timestampPeriod = 1}};
  card.name.copy(out->deviceName, sizeof out->deviceName);
}

void all_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2* out) {
  const Card& card = card_of(device);
  core_properties(device, &out->properties);
  for (void* part = out->pNext; part != nullptr;) {
    VkBaseOutStructure head;
    std::memcpy(&head, part, sizeof head);
    if (head.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES) {
      std::ranges::copy(card.uuid.bytes, as<VkPhysicalDeviceIDProperties>(part).deviceUUID);
    } else if (head.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT) {
      const auto [domain, bus, slot, function] = card.pci.value();
      as<VkPhysicalDevicePCIBusInfoPropertiesEXT>(part) = {head.sType, head.pNext, domain, bus, slot, function};
    } else if (head.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES) {
      as<VkPhysicalDeviceDriverProperties>(part) = {head.sType, head.pNext, VK_DRIVER_ID_MESA_RADV, "Stand-in", "1.0"};
    } else if (head.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV) {
      as<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(part).shaderSMCount = 1;
    }
    part = head.pNext;
  }
}

void queue_families(VkPhysicalDevice device, u32* count, VkQueueFamilyProperties* out) {
  const Card& card = card_of(device);
  std::vector<VkQueueFamilyProperties> families = {{VK_QUEUE_TRANSFER_BIT, 1}};
  if (card.has_compute_queue) families.push_back({VK_QUEUE_COMPUTE_BIT, 1, card.timestamp_bits});
  enumerate(families, count, out);
}

void memory_properties(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties* out) {
  *out = {.memoryTypeCount = 2,
          .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT},
                          {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT}}};
}

EntryPoints entry_points() {
  EntryPoints points;
  QUARRY_ENTRY(CreateInstance, create_instance);
  QUARRY_ENTRY(DestroyInstance, [](auto instance, auto) { delete &as<Instance>(instance); });
  QUARRY_ENTRY(EnumerateInstanceVersion, [](u32* out) { return *out = VK_API_VERSION_1_1, VK_SUCCESS; });
  QUARRY_ENTRY(EnumeratePhysicalDevices, list_devices);
  QUARRY_ENTRY(EnumerateDeviceExtensionProperties, list_extensions);
  QUARRY_ENTRY(GetPhysicalDeviceProperties, core_properties);
  QUARRY_ENTRY(GetPhysicalDeviceProperties2, all_properties);
  QUARRY_ENTRY(GetPhysicalDeviceQueueFamilyProperties, queue_families);
  QUARRY_ENTRY(GetPhysicalDeviceMemoryProperties, memory_properties);
  QUARRY_ENTRY(GetPhysicalDeviceFeatures,
               [](auto device, auto out) { *out = {.shaderInt64 = card_of(device).has_int64}; });
  add_device_functions(points);
  return points;
}

}  // namespace

std::atomic<std::size_t> Object::live = 0;

World& World::current() { return *installed(); }

Fault CardState::fault() const {
  const std::lock_guard lock(world.mutex);
  return card.fault;
}

void CardState::hang_on(Fault hang) {
  std::unique_lock lock(world.mutex);
  ++counters.hung_calls;
  world.changed.wait(lock, [&] { return card.fault != hang || world.replaced; });
  --counters.hung_calls;
}

void CardState::count(std::uint64_t Counters::*counter, std::uint64_t amount) {
  const std::lock_guard lock(world.mutex);
  counters.*counter += amount;
}

void install(const Machine& machine) {
  World* world = make_world(machine);
  World& old = *(world->older = installed().exchange(world));
  const std::lock_guard lock(old.mutex);
  old.replaced = true;
  old.changed.notify_all();
}

void set_fault(std::size_t card, Fault fault) {
  World& world = World::current();
  const std::lock_guard lock(world.mutex);
  world.cards.at(card).card.fault = fault;
  world.changed.notify_all();
}

Counters counters(std::size_t card) {
  World& world = World::current();
  const std::lock_guard lock(world.mutex);
  return world.cards.at(card).counters;
}

std::size_t live_handles() { return Object::live; }

std::size_t live_instances() { return instances; }

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance, const char* name) {
  static const auto& points = *new EntryPoints(entry_points());
  if (World::current().machine.old_loader && name == std::string_view("vkEnumerateInstanceVersion")) return nullptr;
  const auto found = points.find(name);
  return found == points.end() ? nullptr : found->second;
}

}  // namespace quarry::test::vulkan
