#include "plugin/engines/vulkan/context.hpp"

namespace quarry::vulkan {
namespace {

/// Types come in order of merit, so the first that fits is the best.
std::optional<u32> find_memory_type(const VkPhysicalDeviceMemoryProperties& memory, u32 allowed,
                                    VkMemoryPropertyFlags flags) {
  for (u32 i = 0; i < memory.memoryTypeCount; ++i) {
    if ((allowed >> i & 1) != 0 && (memory.memoryTypes[i].propertyFlags & flags) == flags) return i;
  }
  return std::nullopt;
}

}  // namespace

Context::Context(std::shared_ptr<const Instance> instance, Adapter adapter)
    : instance_(std::move(instance)), adapter_(std::move(adapter)) {
  const float lowest_priority = 0;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter_.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &lowest_priority};
  const VkPhysicalDeviceFeatures features{.shaderInt64 = adapter_.has_int64};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .pEnabledFeatures = &features};
  check(vk().CreateDevice(adapter_.handle, &info, nullptr, &device_), "vkCreateDevice");
  vk().GetDeviceQueue(device_, adapter_.queue_family, 0, &queue_);
}

Buffer Context::device_buffer(VkDeviceSize size, VkBufferUsageFlags usage) const {
  return buffer(size, usage | VK_BUFFER_USAGE_TRANSFER_DST_BIT, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

Buffer Context::host_buffer(VkDeviceSize size) const {
  Buffer made = buffer(size, VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                       VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                       VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  void* mapped = nullptr;
  check(vk().MapMemory(device_, made.memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
  made.mapped = static_cast<const std::byte*>(mapped);
  return made;
}

Buffer Context::buffer(VkDeviceSize size, VkBufferUsageFlags usage, VkMemoryPropertyFlags needed,
                       VkMemoryPropertyFlags preferred) const {
  Buffer made;
  made.handle = make(vk().CreateBuffer, vk().DestroyBuffer, "vkCreateBuffer",
                     {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage});
  VkMemoryRequirements wants{};
  vk().GetBufferMemoryRequirements(device_, made.handle.get(), &wants);
  VkPhysicalDeviceMemoryProperties memory{};
  vk().GetPhysicalDeviceMemoryProperties(adapter_.handle, &memory);
  std::optional<u32> type = find_memory_type(memory, wants.memoryTypeBits, needed | preferred);
  if (!type) type = find_memory_type(memory, wants.memoryTypeBits, needed);
  if (!type) throw EngineError("the driver offers no memory for a buffer that the host can read");

  made.memory =
      make(vk().AllocateMemory, vk().FreeMemory, "vkAllocateMemory",
           {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = wants.size, .memoryTypeIndex = *type});
  check(vk().BindBufferMemory(device_, made.handle.get(), made.memory.get(), 0), "vkBindBufferMemory");
  return made;
}

}  // namespace quarry::vulkan
