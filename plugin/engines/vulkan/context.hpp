// A logical device, and owners for what is made on it.
#pragma once

#include <memory>
#include <span>
#include <type_traits>

#include "plugin/engines/vulkan/adapter.hpp"

namespace quarry::vulkan {

template <class Handle>
struct Destroyer {
  VkDevice device = VK_NULL_HANDLE;
  void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*) = nullptr;
  void operator()(Handle handle) const { destroy(device, handle, nullptr); }
};

/// A child of a device. It must not outlive its Context, nor be destroyed while the device uses it.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle>>;

struct Buffer {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> handle;
  const std::byte* mapped = nullptr;  ///< For a buffer on the host. Coherent.
};

class Context {
 public:
  /// `adapter` is a usable one of `instance`.
  Context(std::shared_ptr<const Instance> instance, Adapter adapter);
  ~Context() { vk().DestroyDevice(device_, nullptr); }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Instance& vk() const { return *instance_; }
  const Adapter& adapter() const { return adapter_; }
  VkDevice device() const { return device_; }
  VkQueue queue() const { return queue_; }

  /// Calls any vkCreate function of the usual form, whose name is `call`.
  template <class Info, class Handle>
  Owned<Handle> make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                     void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), std::string_view call,
                     const std::type_identity_t<Info>& info) const {
    Handle handle = VK_NULL_HANDLE;
    check(create(device_, &info, nullptr, &handle), call);
    return {handle, {device_, destroy}};
  }

  Buffer device_buffer(VkDeviceSize size, VkBufferUsageFlags usage) const;
  /// A buffer for the device to copy to, and the host to read.
  Buffer host_buffer(VkDeviceSize size) const;

 private:
  Buffer buffer(VkDeviceSize size, VkBufferUsageFlags usage, VkMemoryPropertyFlags needed,
                VkMemoryPropertyFlags preferred) const;

  std::shared_ptr<const Instance> instance_;
  Adapter adapter_;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
};

}  // namespace quarry::vulkan
