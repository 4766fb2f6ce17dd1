// The stand-in's logical devices. A submission is carried out by the thread that waits for its fence.
#include <algorithm>
#include <cstring>
#include <functional>
#include <span>
#include <thread>

#include "kernels/cpu/catalog.hpp"
#include "kernels/vulkan/launch.hpp"
#include "tests/vulkan/stand_in/machine.hpp"

namespace quarry::test::vulkan {
namespace {

using Clock = std::chrono::steady_clock;
using quarry::vulkan::Launch;
using quarry::vulkan::Report;

struct Memory : Object {
  std::vector<std::byte> bytes;
  bool host_visible = false;
};

struct Buffer : Object {
  VkDeviceSize size = 0;
  Memory* memory = nullptr;
};

/// A shader module or a pipeline.
struct Program : Object {
  bool uses_int64 = false;
  u32 group_size = 0;
};

struct Queries : Object {
  u64 ticks[2] = {};
};

struct DescriptorSet {
  Report* report = nullptr;
};

struct Commands {
  CardState& card;
  const Program* pipeline = nullptr;
  Report* report = nullptr;
  Launch launch{};
  bool valid = true;
  std::vector<std::function<void()>> steps;
};

struct Pool : Object {
  std::deque<DescriptorSet> sets;
  std::deque<Commands> commands;
};

struct Fence : Object {
  const Commands* pending = nullptr;
};

/// Also its one queue.
struct LogicalDevice : Object {
  explicit LogicalDevice(CardState& state) : card(state) {}
  CardState& card;
  bool lost = false;
  u64 in_flight = 0;
};

std::byte* bytes_of(VkBuffer buffer) { return as<Buffer>(buffer).memory->bytes.data(); }

/// What any call that can fail returns, unless it has a fault of its own.
template <class Handle>
VkResult health(Handle handle) {
  auto& device = as<LogicalDevice>(handle);
  device.lost = device.lost || device.card.fault() == Fault::kLostDevice;
  if (device.lost) return VK_ERROR_DEVICE_LOST;
  World& world = device.card.world;
  return ++world.calls == world.machine.failing_call ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

void describe(Object&, const void*) {}
void describe(Buffer& buffer, const VkBufferCreateInfo* info) { buffer.size = info->size; }

void describe(Memory& memory, const VkMemoryAllocateInfo* info) {
  memory.bytes.assign(info->allocationSize, std::byte{0xcd});
  memory.host_visible = info->memoryTypeIndex == 1;
}

void describe(Program& shader, const VkShaderModuleCreateInfo* info) {
  constexpr std::array<u32, 2> kCapabilityInt64 = {0x0002'0011, 11};
  shader.uses_int64 = !std::ranges::search(std::span(info->pCode, info->codeSize / 4), kCapabilityInt64).empty();
}

void describe(Program& pipeline, const VkComputePipelineCreateInfo* info) {
  pipeline.uses_int64 = as<Program>(info->stage.module).uses_int64;
  pipeline.group_size = as<const quarry::vulkan::Specialization>(info->stage.pSpecializationInfo->pData).group_size;
}

template <class Type, class Info, class Handle>
VkResult create(VkDevice device, const Info* info, const VkAllocationCallbacks*, Handle* out) {
  if (const VkResult result = health(device)) return result;
  auto* object = new Type;
  describe(*object, info);
  *out = reinterpret_cast<Handle>(object);
  return VK_SUCCESS;
}

template <class Handle>
void destroy(VkDevice, Handle handle, const VkAllocationCallbacks*) {
  delete &as<Object>(handle);
}

void search(CardState& card, const Launch& launch, bool uses_int64, Report& report) {
  const auto started = Clock::now();
  const Fault fault = card.fault();
  const u32 slip = fault == Fault::kWrongHits || (fault == Fault::kWrongInt64 && uses_int64) ? 1 : 0;
  const auto add = [&](Hit hit) {
    if (fault != Fault::kNoHits && report.found++ < kMaxHits) report.hits[report.found - 1] = hit;
  };
  if (fault == Fault::kInventedHits) add({launch.first + launch.count / 2, 0});
  const auto hash = cpu::supported_kernels().front().hash;
  for (u32 done = 0; done < launch.count; done += cpu::kRun) {
    u64 lane[cpu::kRun];
    hash(launch.first_round, launch.first + done, lane);
    for (u32 i = 0; i < std::min(cpu::kRun, launch.count - done); ++i) {
      const u64 top_bits = __builtin_bswap64(Felt(lane[i]).value());
      if (top_bits <= launch.threshold) add({(launch.first + done + i) ^ slip, top_bits});
    }
  }
  card.count(&Counters::dispatches);
  card.count(&Counters::hashes, launch.count);
  if (const double rate = card.card.hashes_per_second; rate != 0) {
    std::this_thread::sleep_until(started + std::chrono::duration<double>(launch.count / rate));
  }
}

void dispatch(VkCommandBuffer handle, u32 groups, u32, u32) {
  auto& commands = as<Commands>(handle);
  commands.valid = commands.valid && groups <= commands.card.card.most_groups;
  Launch launch = commands.launch;
  launch.count = std::min(launch.count, groups * commands.pipeline->group_size);
  commands.steps.emplace_back(
      [&commands, launch] { search(commands.card, launch, commands.pipeline->uses_int64, *commands.report); });
}

void copy_buffer(VkCommandBuffer handle, VkBuffer from, VkBuffer to, u32, const VkBufferCopy* region) {
  auto& commands = as<Commands>(handle);
  commands.steps.emplace_back([&card = commands.card, from, to, size = region->size] {
    std::memcpy(bytes_of(to), bytes_of(from), size);
    if (card.fault() == Fault::kSilentLoss) std::memset(bytes_of(to), 0xff, size);
  });
}

void write_timestamp(VkCommandBuffer handle, VkPipelineStageFlagBits, VkQueryPool pool, u32 query) {
  auto& commands = as<Commands>(handle);
  commands.steps.emplace_back([pool, query, bits = commands.card.card.timestamp_bits] {
    as<Queries>(pool).ticks[query] =
        std::chrono::nanoseconds(Clock::now().time_since_epoch()).count() & ~u64{0} >> (64 - bits);
  });
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info, const VkAllocationCallbacks*,
                       VkDevice* out) {
  auto& card = as<CardState>(physical);
  card.hang_on(Fault::kHungOpen);
  if (card.fault() == Fault::kLostDevice) return VK_ERROR_DEVICE_LOST;
  if (card.fault() == Fault::kFailedOpen) return VK_ERROR_INITIALIZATION_FAILED;
  if (info->pEnabledFeatures->shaderInt64 && !card.card.has_int64) return VK_ERROR_FEATURE_NOT_PRESENT;
  card.count(&Counters::devices_made);
  *out = reinterpret_cast<VkDevice>(new LogicalDevice(card));
  return VK_SUCCESS;
}

VkResult map_memory(VkDevice device, VkDeviceMemory handle, VkDeviceSize, VkDeviceSize, VkMemoryMapFlags, void** out) {
  auto& memory = as<Memory>(handle);
  if (!memory.host_visible || as<LogicalDevice>(device).card.fault() == Fault::kFailedMapping) {
    return VK_ERROR_MEMORY_MAP_FAILED;
  }
  *out = memory.bytes.data();
  return health(device);
}

VkResult submit(VkQueue queue, u32, const VkSubmitInfo* info, VkFence fence) {
  auto& device = as<LogicalDevice>(queue);
  const auto& commands = as<Commands>(info->pCommandBuffers[0]);
  if (const VkResult result = health(queue)) return result;
  if (device.card.fault() == Fault::kFailedLaunch) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (!commands.valid || as<Fence>(fence).pending != nullptr) return VK_ERROR_VALIDATION_FAILED_EXT;
  as<Fence>(fence).pending = &commands;
  const std::lock_guard lock(device.card.world.mutex);
  Counters& counters = device.card.counters;
  ++counters.launches;
  counters.most_in_flight = std::max(counters.most_in_flight, ++device.in_flight);
  return VK_SUCCESS;
}

VkResult wait_for_fence(VkDevice handle, u32, const VkFence* fence, VkBool32, u64) {
  auto& device = as<LogicalDevice>(handle);
  device.card.hang_on(Fault::kHungBatch);
  if (const VkResult result = health(handle)) return result;
  for (const auto& step : as<Fence>(*fence).pending->steps) step();
  --device.in_flight;
  return VK_SUCCESS;
}

void add_objects(EntryPoints& points) {
#define QUARRY_OBJECT(name, Type)           \
  QUARRY_ENTRY(Create##name, create<Type>); \
  QUARRY_ENTRY(Destroy##name, destroy)
  QUARRY_OBJECT(Buffer, Buffer);
  QUARRY_OBJECT(CommandPool, Pool);
  QUARRY_OBJECT(DescriptorPool, Pool);
  QUARRY_OBJECT(DescriptorSetLayout, Object);
  QUARRY_OBJECT(Fence, Fence);
  QUARRY_OBJECT(PipelineLayout, Object);
  QUARRY_OBJECT(QueryPool, Queries);
  QUARRY_OBJECT(ShaderModule, Program);
  QUARRY_ENTRY(AllocateMemory, create<Memory>);
  QUARRY_ENTRY(FreeMemory, destroy);
  QUARRY_ENTRY(MapMemory, map_memory);
  QUARRY_ENTRY(CreateComputePipelines, [](VkDevice device, auto, u32, auto info, auto, VkPipeline* out) {
    as<LogicalDevice>(device).card.count(&Counters::pipelines_made);
    return create<Program>(device, info, nullptr, out);
  });
  QUARRY_ENTRY(DestroyPipeline, destroy);
  QUARRY_ENTRY(GetBufferMemoryRequirements, [](auto, auto buffer, auto out) {
    *out = {as<Buffer>(buffer).size, 1, 3};
  });
  QUARRY_ENTRY(BindBufferMemory, [](auto device, auto buffer, auto memory, auto) {
    as<Buffer>(buffer).memory = &as<Memory>(memory);
    return health(device);
  });
  QUARRY_ENTRY(AllocateDescriptorSets, [](auto device, auto info, auto out) {
    *out = reinterpret_cast<VkDescriptorSet>(&as<Pool>(info->descriptorPool).sets.emplace_back());
    return health(device);
  });
  QUARRY_ENTRY(UpdateDescriptorSets, [](auto, u32, auto write, u32, auto) {
    if (write->dstBinding == 1)
      as<DescriptorSet>(write->dstSet).report = &as<Report>(bytes_of(write->pBufferInfo->buffer));
  });
  QUARRY_ENTRY(AllocateCommandBuffers, [](auto device, auto info, auto out) {
    auto& commands = as<Pool>(info->commandPool).commands;
    *out = reinterpret_cast<VkCommandBuffer>(&commands.emplace_back(Commands{as<LogicalDevice>(device).card}));
    return health(device);
  });
}

void add_commands(EntryPoints& points) {
  QUARRY_ENTRY(BeginCommandBuffer,
               [](auto commands, auto) { return as<Commands>(commands).steps.clear(), VK_SUCCESS; });
  QUARRY_ENTRY(EndCommandBuffer, [](auto) { return VK_SUCCESS; });
  QUARRY_ENTRY(CmdBindPipeline,
               [](auto commands, auto, auto pipeline) { as<Commands>(commands).pipeline = &as<Program>(pipeline); });
  QUARRY_ENTRY(CmdBindDescriptorSets, [](auto commands, auto, auto, u32, u32, auto sets, u32, auto) {
    as<Commands>(commands).report = as<DescriptorSet>(*sets).report;
  });
  QUARRY_ENTRY(CmdPushConstants, [](auto commands, auto, auto, u32, u32, auto values) {
    as<Commands>(commands).launch = as<const Launch>(values);
  });
  QUARRY_ENTRY(CmdUpdateBuffer,
               [](auto commands, auto, auto, auto, auto) { as<Commands>(commands).card.count(&Counters::uploads); });
  QUARRY_ENTRY(CmdFillBuffer, [](VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize at, VkDeviceSize size, u32) {
    as<Commands>(commands).steps.emplace_back([=] { std::memset(bytes_of(buffer) + at, 0, size); });
  });
  QUARRY_ENTRY(CmdDispatch, dispatch);
  QUARRY_ENTRY(CmdCopyBuffer, copy_buffer);
  QUARRY_ENTRY(CmdWriteTimestamp, write_timestamp);
  QUARRY_ENTRY(CmdPipelineBarrier, [](auto, auto, auto, auto, u32, auto, u32, auto, u32, auto) {});
  QUARRY_ENTRY(CmdResetQueryPool, [](auto, auto, u32, u32) {});
}

}  // namespace

void add_device_functions(EntryPoints& points) {
  add_objects(points);
  add_commands(points);
  QUARRY_ENTRY(CreateDevice, create_device);
  QUARRY_ENTRY(DestroyDevice, [](auto device, auto) {
    as<LogicalDevice>(device).card.hang_on(Fault::kHungClose);
    delete &as<LogicalDevice>(device);
  });
  QUARRY_ENTRY(GetDeviceQueue, [](auto device, u32, u32, auto out) { *out = reinterpret_cast<VkQueue>(device); });
  QUARRY_ENTRY(DeviceWaitIdle, [](auto device) {
    if (auto& self = as<LogicalDevice>(device); self.in_flight != 0) self.card.hang_on(Fault::kHungBatch);
    return VK_SUCCESS;
  });
  QUARRY_ENTRY(QueueSubmit, submit);
  QUARRY_ENTRY(WaitForFences, wait_for_fence);
  QUARRY_ENTRY(ResetFences,
               [](auto device, u32, auto fence) { return as<Fence>(*fence).pending = nullptr, health(device); });
  QUARRY_ENTRY(GetQueryPoolResults, [](auto device, auto pool, u32, u32, auto size, void* out, auto, auto) {
    std::memcpy(out, as<Queries>(pool).ticks, size);
    return health(device);
  });
}

}  // namespace quarry::test::vulkan
