// What a physical device is, and how to size work for it.
#pragma once

#include "plugin/engines/engine.hpp"
#include "plugin/engines/vulkan/driver.hpp"

namespace quarry::vulkan {

/// Valid while its instance lives.
struct Adapter {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  DeviceInfo info;
  bool has_int64 = false;
  u32 queue_family = 0;
  u32 timestamp_bits = 0;  ///< 0 if that queue keeps no time.
  double nanoseconds_per_tick = 0;
  u32 group_size = 0;        ///< Invocations in a workgroup, each of which hashes one nonce.
  u32 grid = 0;              ///< Nonces that fill the device once: whole workgroups.
  u32 largest_dispatch = 0;  ///< In nonces: whole grids.
};

/// Every physical device, usable or not, in the loader's order.
std::vector<Adapter> list_adapters(const Instance& vk);

}  // namespace quarry::vulkan
