// Lists the cards that CUDA sees, and which kernels each can run.
#include "plugin/engines/engine.hpp"

#include <fmt/core.h>

#include <bit>

#include "kernels/cuda/catalog.hpp"
#include "plugin/engines/cuda/device.hpp"
#include "plugin/engines/cuda/driver.hpp"

namespace quarry::cuda {
namespace {

/// Fills in as much as the card tells before a call fails.
void describe(const Driver& driver, DeviceInfo& info) {
  const Card card(driver, static_cast<int>(info.ordinal));
  const auto number = [&](CUdevice_attribute which) { return static_cast<u32>(card.attribute(which)); };
  info.pci = PciAddress{number(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID), number(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                        number(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0};
  CUuuid uuid{};
  driver.cuDeviceGetUuid(&uuid, card.handle());
  info.uuid = std::bit_cast<Uuid>(uuid);
  std::array<char, 257> name{};
  driver.cuDeviceGetName(name.data(), name.size() - 1, card.handle());
  info.name = name.data();
  if (number(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0) info.device_class = DeviceClass::kIntegrated;

  if (number(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED) {
    info.why_unusable = "its compute mode is Prohibited, and Default is needed (see nvidia-smi --compute-mode)";
    return;
  }
  const int architecture = card.architecture();
  for (const Kernel& kernel : kernels_for(architecture)) {
    info.variants.push_back({std::string(kernel.id), std::string(kernel.shape)});
  }
  if (info.variants.empty()) {
    info.why_unusable = fmt::format(
        "its architecture is sm_{}, and CUDA 13 needs sm_75 (GTX 16 or RTX 20 series) or later", architecture);
  }
}

class CudaEngine final : public Engine {
 public:
  EngineKind kind() const override { return EngineKind::kCuda; }

  std::vector<DeviceInfo> devices() override {
    const Driver driver;
    int count = 0;
    driver.cuDeviceGetCount(&count);
    std::vector<DeviceInfo> found;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      DeviceInfo& info = found.emplace_back(DeviceInfo{.engine = EngineKind::kCuda,
                                                       .ordinal = static_cast<u32>(ordinal),
                                                       .device_class = DeviceClass::kDiscrete,
                                                       .name = fmt::format("CUDA device {}", ordinal),
                                                       .driver = driver.description()});
      try {
        describe(driver, info);
      } catch (const EngineError& error) {
        if (error.scope() == EngineError::Scope::kProcess) throw;
        info.why_unusable = error.what();  // One sick card does not hide the others.
      }
    }
    return found;
  }

  std::unique_ptr<Device> open(const DeviceInfo& device) override {
    if (!device.why_unusable.empty()) throw EngineError(device.why_unusable);
    return open_device(static_cast<int>(device.ordinal));
  }
};

}  // namespace
}  // namespace quarry::cuda

std::unique_ptr<quarry::Engine> quarry::make_cuda_engine() { return std::make_unique<cuda::CudaEngine>(); }
