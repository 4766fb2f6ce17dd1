#include "plugin/engines/vulkan/runner.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace quarry::vulkan {
namespace {

/// By binding: the table, then the report.
constexpr std::array<VkDescriptorType, 2> kDescriptorTypes = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                                              VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};

/// A party to a barrier.
struct Access {
  VkPipelineStageFlags stage;
  VkAccessFlags kinds;
};
constexpr Access kTransfer = {VK_PIPELINE_STAGE_TRANSFER_BIT,
                              VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
constexpr Access kShader = {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                            VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
constexpr Access kHost = {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT};

void barrier(const Instance& vk, VkCommandBuffer commands, Access before, Access after) {
  const VkMemoryBarrier memory{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = before.kinds, .dstAccessMask = after.kinds};
  vk.CmdPipelineBarrier(commands, before.stage, after.stage, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

}  // namespace

Runner::Runner(std::shared_ptr<const Instance> instance, Adapter adapter, std::span<const std::byte> table)
    : context_(std::move(instance), std::move(adapter)),
      table_to_upload_(table.begin(), table.end()),
      table_(context_.device_buffer(table.size(), VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT)) {
  make_layout();
  command_pool_ = context_.make(vk().CreateCommandPool, vk().DestroyCommandPool, "vkCreateCommandPool",
                                {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                 .queueFamilyIndex = context_.adapter().queue_family});
  for (Slot& slot : slots_) slot = make_slot();
}

// A lost device fails this call, and is idle all the same.
Runner::~Runner() { vk().DeviceWaitIdle(context_.device()); }

void Runner::make_layout() {
  std::array<VkDescriptorSetLayoutBinding, kDescriptorTypes.size()> bindings{};
  std::array<VkDescriptorPoolSize, kDescriptorTypes.size()> pool_sizes{};
  for (u32 i = 0; i < kDescriptorTypes.size(); ++i) {
    bindings[i] = {i, kDescriptorTypes[i], 1, VK_SHADER_STAGE_COMPUTE_BIT};
    pool_sizes[i] = {kDescriptorTypes[i], Device::kSlots};
  }
  set_layout_ =
      context_.make(vk().CreateDescriptorSetLayout, vk().DestroyDescriptorSetLayout, "vkCreateDescriptorSetLayout",
                    {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                     .bindingCount = bindings.size(),
                     .pBindings = bindings.data()});
  descriptor_pool_ = context_.make(vk().CreateDescriptorPool, vk().DestroyDescriptorPool, "vkCreateDescriptorPool",
                                   {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                    .maxSets = Device::kSlots,
                                    .poolSizeCount = pool_sizes.size(),
                                    .pPoolSizes = pool_sizes.data()});
  VkDescriptorSetLayout set_layout = set_layout_.get();
  const VkPushConstantRange launch{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Launch)};
  layout_ = context_.make(vk().CreatePipelineLayout, vk().DestroyPipelineLayout, "vkCreatePipelineLayout",
                          {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                           .setLayoutCount = 1,
                           .pSetLayouts = &set_layout,
                           .pushConstantRangeCount = 1,
                           .pPushConstantRanges = &launch});
}

Runner::Slot Runner::make_slot() const {
  Slot slot;
  slot.report =
      context_.device_buffer(sizeof(Report), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
  slot.copy = context_.host_buffer(sizeof(Report));

  VkDescriptorSetLayout set_layout = set_layout_.get();
  const VkDescriptorSetAllocateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = descriptor_pool_.get(),
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &set_layout};
  check(vk().AllocateDescriptorSets(context_.device(), &set, &slot.descriptors), "vkAllocateDescriptorSets");
  const std::array buffers = {table_.handle.get(), slot.report.handle.get()};
  for (u32 i = 0; i < buffers.size(); ++i) {
    const VkDescriptorBufferInfo whole{buffers[i], 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = slot.descriptors,
                                     .dstBinding = i,
                                     .descriptorCount = 1,
                                     .descriptorType = kDescriptorTypes[i],
                                     .pBufferInfo = &whole};
    vk().UpdateDescriptorSets(context_.device(), 1, &write, 0, nullptr);
  }

  const VkCommandBufferAllocateInfo commands{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = command_pool_.get(),
                                             .commandBufferCount = 1};
  check(vk().AllocateCommandBuffers(context_.device(), &commands, &slot.commands), "vkAllocateCommandBuffers");
  if (adapter().timestamp_bits != 0) {
    slot.timestamps = context_.make(
        vk().CreateQueryPool, vk().DestroyQueryPool, "vkCreateQueryPool",
        {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2});
  }
  slot.done =
      context_.make(vk().CreateFence, vk().DestroyFence, "vkCreateFence", {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  return slot;
}

VkPipeline Runner::compile(std::span<const std::byte> spirv) {
  const auto shader = context_.make(vk().CreateShaderModule, vk().DestroyShaderModule, "vkCreateShaderModule",
                                    {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = spirv.size(),
                                     .pCode = reinterpret_cast<const u32*>(spirv.data())});
  const Specialization values{adapter().group_size, adapter().info.device_class == DeviceClass::kSoftware};
  const std::array<VkSpecializationMapEntry, 2> entries = {
      {{0, offsetof(Specialization, group_size), sizeof(u32)}, {1, offsetof(Specialization, compact), sizeof(u32)}}};
  const VkSpecializationInfo specialization{entries.size(), entries.data(), sizeof values, &values};
  const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                   .module = shader.get(),
                                                   .pName = "main",
                                                   .pSpecializationInfo = &specialization},
                                         .layout = layout_.get()};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vk().CreateComputePipelines(context_.device(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "vkCreateComputePipelines");
  pipelines_.push_back({pipeline, {context_.device(), vk().DestroyPipeline}});
  return pipeline;
}

void Runner::record(const Slot& slot, VkPipeline pipeline, Launch launch) {
  VkCommandBuffer commands = slot.commands;
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vk().BeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
  // A timestamp at the bottom of the pipe waits for all earlier work, so the run before is not counted.
  const auto stamp = [&](u32 query) {
    if (slot.timestamps) {
      vk().CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, slot.timestamps.get(), query);
    }
  };
  if (slot.timestamps) vk().CmdResetQueryPool(commands, slot.timestamps.get(), 0, 2);
  stamp(0);

  if (const auto table = std::exchange(table_to_upload_, {}); !table.empty()) {
    vk().CmdUpdateBuffer(commands, table_.handle.get(), 0, table.size(), table.data());
  }
  vk().CmdFillBuffer(commands, slot.report.handle.get(), offsetof(Report, found), sizeof(Report::found), 0);
  vk().CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vk().CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_.get(), 0, 1, &slot.descriptors, 0,
                             nullptr);
  Access writer = kTransfer;
  for (const u32 end = launch.first + launch.count; launch.first < end; launch.first += launch.count) {
    launch.count = std::min(end - launch.first, adapter().largest_dispatch);
    barrier(vk(), commands, std::exchange(writer, kShader), kShader);
    vk().CmdPushConstants(commands, layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof launch, &launch);
    vk().CmdDispatch(commands, (launch.count + adapter().group_size - 1) / adapter().group_size, 1, 1);
  }
  barrier(vk(), commands, writer, kTransfer);
  const VkBufferCopy whole{.size = sizeof(Report)};
  vk().CmdCopyBuffer(commands, slot.report.handle.get(), slot.copy.handle.get(), 1, &whole);
  barrier(vk(), commands, kTransfer, kHost);

  stamp(1);
  check(vk().EndCommandBuffer(commands), "vkEndCommandBuffer");
}

void Runner::submit(std::size_t slot, VkPipeline pipeline, const Launch& launch) {
  Slot& chosen = slots_.at(slot);
  record(chosen, pipeline, launch);
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &chosen.commands};
  chosen.submitted = std::chrono::steady_clock::now();
  check(vk().QueueSubmit(context_.queue(), 1, &info, chosen.done.get()), "vkQueueSubmit");
}

Runner::Outcome Runner::wait(std::size_t slot) {
  const Slot& chosen = slots_.at(slot);
  VkFence done = chosen.done.get();
  // Some drivers time out even a wait without end.
  for (VkResult waited = VK_TIMEOUT; waited != VK_SUCCESS;) {
    waited = vk().WaitForFences(context_.device(), 1, &done, VK_TRUE, std::numeric_limits<u64>::max());
    check(waited, "vkWaitForFences");
  }
  check(vk().ResetFences(context_.device(), 1, &done), "vkResetFences");
  return {*reinterpret_cast<const Report*>(chosen.copy.mapped), time_taken(chosen)};
}

std::chrono::nanoseconds Runner::time_taken(const Slot& slot) const {
  const std::chrono::nanoseconds since_submitted = std::chrono::steady_clock::now() - slot.submitted;
  if (!slot.timestamps) return since_submitted;
  std::array<u64, 2> ticks{};
  const VkResult read = vk().GetQueryPoolResults(context_.device(), slot.timestamps.get(), 0, ticks.size(),
                                                 sizeof ticks, ticks.data(), sizeof(u64), VK_QUERY_RESULT_64_BIT);
  check(read, "vkGetQueryPoolResults");
  // The counter wraps, and a change of power state may reset it.
  const u64 elapsed = (ticks[1] - ticks[0]) & ~u64{0} >> (64 - adapter().timestamp_bits);
  const std::chrono::duration<double, std::nano> taken(static_cast<double>(elapsed) * adapter().nanoseconds_per_tick);
  const bool plausible = read == VK_SUCCESS && elapsed != 0 && taken < since_submitted;
  return plausible ? std::chrono::ceil<std::chrono::nanoseconds>(taken) : since_submitted;
}

}  // namespace quarry::vulkan
