// The CUDA engine of a build without the Toolkit: it only says why it cannot mine.
#include "plugin/engines/engine.hpp"

namespace quarry {
namespace {

class AbsentEngine final : public Engine {
 public:
  EngineKind kind() const override { return EngineKind::kCuda; }
  std::vector<DeviceInfo> devices() override { refuse(); }
  std::unique_ptr<Device> open(const DeviceInfo&) override { refuse(); }

 private:
  [[noreturn]] static void refuse() {
    throw EngineError("this build of Quarry has no CUDA engine: it was made without the CUDA 13 Toolkit");
  }
};

}  // namespace

std::unique_ptr<Engine> make_cuda_engine() { return std::make_unique<AbsentEngine>(); }

}  // namespace quarry
