// The Vulkan engine. Each listing and each open device has an instance of its own: a lost device is rebuilt from
// nothing, a hung driver call holds no lock of ours, and a machine that mines on CUDA keeps no Vulkan driver busy.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "kernels/vulkan/catalog.hpp"
#include "kernels/vulkan/schedule.hpp"
#include "plugin/engines/vulkan/runner.hpp"

namespace quarry::vulkan {
namespace {

class VulkanDevice final : public Device {
 public:
  VulkanDevice(std::shared_ptr<const Instance> instance, Adapter adapter)
      : runner_(std::move(instance), std::move(adapter), std::as_bytes(std::span(&kSchedule, 1))) {}

  void select(const Variant& variant) override {
    const DeviceInfo& info = runner_.adapter().info;
    if (std::ranges::count(info.variants, variant) == 0) {
      throw EngineError(fmt::format("{} cannot run the kernel {}", info.name, variant.kernel));
    }
    VkPipeline& pipeline = pipelines_[variant.kernel];
    if (pipeline == VK_NULL_HANDLE) {
      pipeline = runner_.compile(std::ranges::find(kShaders, variant.kernel, &Shader::id)->spirv());
    }
    selected_ = pipeline;
  }

  u32 grid() const override { return runner_.adapter().grid; }

  void submit(std::size_t slot, const Batch& batch) override {
    // A batch cannot be stopped once it is queued, but one that is stale already need not be queued.
    queued_.at(slot) = batch.epoch == epoch_.load(std::memory_order_relaxed) ? batch.count : 0;
    if (queued_[slot] == 0) return;
    Launch launch{.threshold = batch.threshold, .first = batch.first, .count = batch.count};
    std::ranges::transform(batch.line.first_round(), launch.first_round, &Felt::value);
    runner_.submit(slot, selected_, launch);
  }

  BatchResult wait(std::size_t slot) override {
    BatchResult result{.searched = std::exchange(queued_.at(slot), 0)};
    if (result.searched == 0) return result;
    const Runner::Outcome outcome = runner_.wait(slot);
    result.found = outcome.report.found;
    result.hits.assign(outcome.report.hits, outcome.report.hits + std::min(result.found, kMaxHits));
    result.busy = outcome.busy;
    return result;
  }

  void set_epoch(u32 epoch) noexcept override { epoch_.store(epoch, std::memory_order_relaxed); }

  bool stops_early() const override { return false; }

  /// A new template waits for up to two batches, and each batch costs the card a gap of some microseconds.
  std::chrono::milliseconds batch_time() const override { return std::chrono::milliseconds(8); }

 private:
  Runner runner_;
  std::map<std::string, VkPipeline> pipelines_;
  VkPipeline selected_ = VK_NULL_HANDLE;
  std::array<u32, kSlots> queued_{};  ///< Nonces in flight.
  std::atomic<u32> epoch_ = 0;
};

class VulkanEngine final : public Engine {
 public:
  EngineKind kind() const override { return EngineKind::kVulkan; }

  std::vector<DeviceInfo> devices() override {
    std::vector<DeviceInfo> devices;
    for (Adapter& adapter : list_adapters(Instance())) devices.push_back(std::move(adapter.info));
    return devices;
  }

  std::unique_ptr<Device> open(const DeviceInfo& device) override {
    auto instance = std::make_shared<const Instance>();
    // The order of devices may differ from one instance to the next, so the ordinal only settles ties.
    std::optional<Adapter> found;
    for (const Adapter& adapter : list_adapters(*instance)) {
      const DeviceInfo& seen = adapter.info;
      if (seen.uuid != device.uuid || seen.pci != device.pci || seen.name != device.name) continue;
      if (!found || seen.ordinal == device.ordinal) found = adapter;
    }
    if (!found) throw EngineError(fmt::format("Vulkan no longer lists {}", device.name));
    if (found->info.variants.empty()) throw EngineError(found->info.why_unusable);
    return std::make_unique<VulkanDevice>(std::move(instance), std::move(*found));
  }
};

}  // namespace
}  // namespace quarry::vulkan

std::unique_ptr<quarry::Engine> quarry::make_vulkan_engine() { return std::make_unique<vulkan::VulkanEngine>(); }
