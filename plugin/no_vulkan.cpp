// For builds that lack the Vulkan engine.
#include "plugin/engines/engine.hpp"

namespace quarry {

std::unique_ptr<Engine> make_vulkan_engine() {
  struct Absent final : Engine {
    EngineKind kind() const override { return EngineKind::kVulkan; }
    std::vector<DeviceInfo> devices() override { throw EngineError("this build has no Vulkan engine"); }
    std::unique_ptr<Device> open(const DeviceInfo&) override { throw EngineError("this build has no Vulkan engine"); }
  };
  return std::make_unique<Absent>();
}

}  // namespace quarry
