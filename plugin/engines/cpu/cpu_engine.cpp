// The CPU engine. A device is one thread's worth of it: submit only notes a batch, and wait does the search.
#include <cpuid.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <thread>
#include <utility>

#include "kernels/cpu/catalog.hpp"
#include "plugin/engines/engine.hpp"

namespace quarry {
namespace {

/// Even the lowest priority gets a turn now and then, and would keep a thread of the node waiting until the scheduler's
/// next tick, up to 4 ms or more away. This hands the core back within about 0.1 ms.
constexpr u32 kNoncesPerYield = 4 * cpu::kRun;

std::string processor_name() {
  constexpr u32 kFirstBrandLeaf = 0x8000'0002;
  std::array<char, 49> brand{};
  for (u32 leaf = 0; leaf < 3; ++leaf) {
    u32 words[4] = {};
    __get_cpuid(kFirstBrandLeaf + leaf, &words[0], &words[1], &words[2], &words[3]);
    std::memcpy(&brand[leaf * sizeof words], words, sizeof words);
  }
  std::string name = brand.data();
  name.erase(name.find_last_not_of(' ') + 1);
  name.erase(0, name.find_first_not_of(' '));
  return name.empty() ? "x86-64 processor" : name;
}

class CpuDevice final : public Device {
 public:
  void select(const Variant& variant) override {
    const auto kernels = cpu::supported_kernels();
    const auto found = std::ranges::find(kernels, variant.kernel, &cpu::Kernel::id);
    if (found == kernels.end()) throw EngineError("this processor cannot run the kernel " + variant.kernel);
    kernel_ = *found;
  }

  u32 grid() const override { return cpu::kRun; }

  void submit(std::size_t slot, const Batch& batch) override { slots_.at(slot) = batch; }

  BatchResult wait(std::size_t slot) override {
    const auto started = std::chrono::steady_clock::now();
    const Batch batch = std::exchange(slots_.at(slot), std::nullopt).value();
    std::array<u64, kWidth> first_round{};
    std::ranges::transform(batch.line.first_round(), first_round.begin(), &Felt::value);

    BatchResult result;
    std::array<u64, cpu::kRun> lane{};
    bool sealed = false;
    while (result.searched < batch.count && !sealed && epoch_.load(std::memory_order_relaxed) == batch.epoch) {
      const u32 first = batch.first + result.searched;
      const u32 count = std::min(cpu::kRun, batch.count - result.searched);
      kernel_.value().hash(first_round.data(), first, lane.data());
      for (u32 i = 0; i < count; ++i) {
        const u64 top_bits = __builtin_bswap64(Felt(lane[i]).value());
        if (top_bits > batch.threshold) continue;
        if (result.found++ < kMaxHits) result.hits.push_back({first + i, top_bits});
        sealed = sealed || top_bits < batch.seal_below;
      }
      result.searched += count;
      if (result.searched % kNoncesPerYield == 0) std::this_thread::yield();
    }
    result.busy = std::chrono::steady_clock::now() - started;
    return result;
  }

  void set_epoch(u32 epoch) noexcept override { epoch_.store(epoch, std::memory_order_relaxed); }

  bool stops_early() const override { return true; }

  /// A batch costs next to nothing to start, and a short one keeps the counts and the duty cycle smooth.
  std::chrono::milliseconds batch_time() const override { return std::chrono::milliseconds(4); }

 private:
  std::optional<cpu::Kernel> kernel_;
  std::array<std::optional<Batch>, kSlots> slots_;
  std::atomic<u32> epoch_ = 0;
};

class CpuEngine final : public Engine {
 public:
  EngineKind kind() const override { return EngineKind::kCpu; }

  std::vector<DeviceInfo> devices() override {
    DeviceInfo info{.engine = kind(), .device_class = DeviceClass::kProcessor, .name = processor_name()};
    info.driver = "built in";
    for (const cpu::Kernel& kernel : cpu::supported_kernels()) info.variants.push_back({std::string(kernel.id), ""});
    return {info};
  }

  std::unique_ptr<Device> open(const DeviceInfo& /*device*/) override { return std::make_unique<CpuDevice>(); }
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() { return std::make_unique<CpuEngine>(); }

}  // namespace quarry
