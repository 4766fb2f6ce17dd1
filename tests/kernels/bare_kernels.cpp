// A benchmark, not a test: times each CUDA kernel on whole nonce lines, back to back, with none of the plugin around
// it. Usage: bare_kernels [KERNEL]
#include <fmt/core.h>

#include "plugin/engines/engine.hpp"

using namespace quarry;

namespace {

double hashes_a_second(Device& device) {
  constexpr std::size_t kBatches = 8;
  const Batch batch{.line = NonceLine(PreHash{{1}}, SealPrefix{{2}}), .count = kLineLength};
  device.submit(0, batch);
  device.wait(0);

  const auto start = std::chrono::steady_clock::now();
  double hashes = 0;
  device.submit(0, batch);
  for (std::size_t i = 0; i < kBatches; ++i) {
    if (i + 1 < kBatches) device.submit((i + 1) % Device::kSlots, batch);
    hashes += device.wait(i % Device::kSlots).searched;
  }
  return hashes / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  const auto engine = make_cuda_engine();
  for (const DeviceInfo& card : engine->devices()) {
    for (const Variant& variant : card.variants) {
      if (argc > 1 && variant.kernel != argv[1]) continue;
      const auto device = engine->open(card);
      device->select(variant);
      fmt::print("{}: {} {}: {:.1f} MH/s\n", card.name, variant.kernel, variant.shape, hashes_a_second(*device) / 1e6);
    }
  }
} catch (const EngineError& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
