// The Vulkan loader, opened at run time.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string_view>
#include <vector>

// Every function that the engine calls on an instance or on what is made from one. All are in Vulkan 1.1.
// clang-format off
#define QUARRY_VULKAN_FUNCTIONS(X)                                                                                  \
  X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) X(GetPhysicalDeviceFeatures) \
  X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceMemoryProperties)               \
  X(GetPhysicalDeviceQueueFamilyProperties) X(CreateDevice) X(DestroyDevice) X(GetDeviceQueue) X(DeviceWaitIdle)    \
  X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(AllocateMemory) X(FreeMemory)                   \
  X(BindBufferMemory) X(MapMemory) X(CreateShaderModule) X(DestroyShaderModule) X(CreateComputePipelines)           \
  X(DestroyPipeline) X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreateDescriptorSetLayout)                  \
  X(DestroyDescriptorSetLayout) X(CreateDescriptorPool) X(DestroyDescriptorPool) X(AllocateDescriptorSets)          \
  X(UpdateDescriptorSets) X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers)                      \
  X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants)         \
  X(CmdDispatch) X(CmdUpdateBuffer) X(CmdFillBuffer) X(CmdCopyBuffer) X(CmdPipelineBarrier) X(CreateQueryPool)      \
  X(DestroyQueryPool) X(CmdResetQueryPool) X(CmdWriteTimestamp) X(GetQueryPoolResults) X(CreateFence)               \
  X(DestroyFence) X(ResetFences) X(WaitForFences) X(QueueSubmit)
// clang-format on

namespace quarry::vulkan {

/// Throws EngineError, naming `call` and the result, if `result` is an error.
void check(VkResult result, std::string_view call);

/// A Vulkan 1.1 instance, with its functions as members: `vk.CreateDevice(...)`.
class Instance {
 public:
  /// Throws EngineError if the loader is missing or too old, or finds no driver.
  Instance();
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  std::vector<VkPhysicalDevice> physical_devices() const;

#define QUARRY_DECLARE(name) PFN_vk##name name = nullptr;
  QUARRY_VULKAN_FUNCTIONS(QUARRY_DECLARE)
#undef QUARRY_DECLARE

 private:
  VkInstance handle_ = VK_NULL_HANDLE;
};

}  // namespace quarry::vulkan
