// Runs compute shaders on a device, two runs in flight. kernels/vulkan/launch.hpp says what a shader is given.
#pragma once

#include <array>

#include "kernels/vulkan/launch.hpp"
#include "plugin/engines/vulkan/context.hpp"

namespace quarry::vulkan {

/// One thread makes all calls. They throw EngineError, after which the runner can only be destroyed.
class Runner {
 public:
  struct Outcome {
    const Report& report;  ///< Valid until the slot is used again.
    std::chrono::nanoseconds busy;
  };

  /// `table` is what every shader finds in its uniform buffer: whole 32-bit words, and at most 16 KiB.
  Runner(std::shared_ptr<const Instance> instance, Adapter adapter, std::span<const std::byte> table);
  /// Waits for the runs in flight.
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  const Adapter& adapter() const { return context_.adapter(); }

  /// The pipeline lasts as long as the runner. This is the slow call: the driver compiles the shader.
  VkPipeline compile(std::span<const std::byte> spirv);

  /// Queues a run of launch.count invocations in an idle slot.
  void submit(std::size_t slot, VkPipeline pipeline, const Launch& launch);

  /// Blocks until the slot's run ends, and leaves the slot idle.
  Outcome wait(std::size_t slot);

 private:
  /// The report is built in the device's memory, where a flood of hits costs no atomics across the bus.
  struct Slot {
    Buffer report;
    Buffer copy;
    VkDescriptorSet descriptors = VK_NULL_HANDLE;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    Owned<VkQueryPool> timestamps;  ///< Null if the queue keeps no time.
    Owned<VkFence> done;
    std::chrono::steady_clock::time_point submitted;
  };

  const Instance& vk() const { return context_.vk(); }
  void make_layout();
  Slot make_slot() const;
  void record(const Slot& slot, VkPipeline pipeline, Launch launch);
  std::chrono::nanoseconds time_taken(const Slot& slot) const;

  Context context_;
  std::vector<std::byte> table_to_upload_;  ///< The first run takes it along.
  Buffer table_;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkDescriptorPool> descriptor_pool_;
  Owned<VkCommandPool> command_pool_;
  std::vector<Owned<VkPipeline>> pipelines_;
  std::array<Slot, Device::kSlots> slots_;
};

}  // namespace quarry::vulkan
