#include "tests/plugin/fake_machine.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>
#include <utility>

#include "plugin/mining/tuner.hpp"

/// Defined only under a sanitizer, whose allocator glibc does not see.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace quarry::test {
namespace {

using namespace std::chrono_literals;

void hang_while(FakeCard& card, Fault fault) {
  if (card.fault != fault) return;
  ++card.hung_now;
  while (card.fault == fault) std::this_thread::sleep_for(1ms);
  --card.hung_now;
}

/// Mining draws its prefixes at random, and the self-test's is one byte repeated.
bool is_self_test(const Batch& batch) {
  const Seal seal = batch.line.seal(0);
  return std::count(seal.begin(), seal.begin() + 32, seal[0]) == 32;
}

/// It ends the process if the host breaks the contract of Device.
class FakeDevice final : public Device {
 public:
  FakeDevice(std::shared_ptr<FakeMachine> machine, FakeCard& card) : machine_(std::move(machine)), card_(card) {
    ++card_.open_now;
  }
  ~FakeDevice() override {
    hang_while(card_, Fault::kHungClose);
    --card_.open_now;
  }

  void select(const Variant& variant) override {
    demand(queue_.empty());
    if (card_.unloadable.contains(variant.kernel)) throw EngineError("the driver refused " + variant.kernel);
    variant_ = variant;
  }

  u32 grid() const override { return FakeCard::kGrid; }
  bool stops_early() const override { return card_.stops_early; }
  std::chrono::milliseconds batch_time() const override { return 10ms; }
  void set_epoch(u32 epoch) noexcept override { epoch_ = epoch; }

  void submit(std::size_t slot, const Batch& batch) override {
    demand(variant_ && slot < kSlots && queue_.size() < kSlots && (queue_.empty() || queue_.front().first != slot));
    demand(batch.count > 0 && u64{batch.first} + batch.count <= kLineLength);
    if (card_.fault == Fault::kFailedLaunch) throw EngineError("the launch failed");
    queue_.emplace_back(slot, batch);
    if (!is_self_test(batch)) card_.note({*variant_, batch, queue_.size()});
  }

  BatchResult wait(std::size_t slot) override {
    demand(!queue_.empty() && queue_.front().first == slot);
    const Batch batch = queue_.front().second;
    queue_.pop_front();
    hang_while(card_, Fault::kHungBatch);
    if (card_.fault == Fault::kSticky) throw EngineError("an illegal instruction", EngineError::Scope::kProcess);
    if (is_self_test(batch)) return search(batch, Fault::kNone);

    const Fault fault = card_.fault;
    if (fault != Fault::kNoHits && epoch_ == batch.epoch) std::this_thread::sleep_for(card_.batch_delay);
    BatchResult result = search(batch, fault);
    if (card_.on_result) card_.on_result(serial_, batch, result);
    return result;
  }

 private:
  static void demand(bool condition) {
    if (!condition) std::abort();
  }

  BatchResult search(const Batch& batch, Fault fault) const {
    BatchResult result;
    for (bool sealed = false; result.searched < batch.count; ++result.searched) {
      if (card_.stops_early && (sealed || epoch_ != batch.epoch)) break;
      if (fault == Fault::kNoHits) continue;
      const u32 nonce = batch.first + result.searched;
      const u64 bits = batch.line.exact_top_bits(nonce) ^ (card_.miscomputing.contains(variant_->kernel) ? 1 : 0);
      if (bits <= batch.threshold || fault == Fault::kFlood) result.hits.push_back({nonce, bits});
      sealed = bits <= batch.threshold && bits < batch.seal_below;
    }
    if (fault == Fault::kInventedHits) result.hits.insert(result.hits.end(), {{batch.first, 0}, {~u32{0}, 0}});
    result.found = fault == Fault::kFlood ? 100 * kMaxHits : static_cast<u32>(result.hits.size());
    result.hits.resize(std::min<std::size_t>(result.hits.size(), kMaxHits));

    const auto speed = card_.speed.find(to_string(*variant_));
    const double rate = FakeCard::kRate * (speed == card_.speed.end() ? 1 : speed->second);
    result.busy = std::chrono::nanoseconds(std::llround(1e9 * result.searched / rate));
    return result;
  }

  static inline std::atomic<u64> serials_ = 0;

  std::shared_ptr<FakeMachine> machine_;
  FakeCard& card_;
  const u64 serial_ = ++serials_;
  std::optional<Variant> variant_;
  std::deque<std::pair<std::size_t, Batch>> queue_;
  std::atomic<u32> epoch_ = 0;
};

class FakeEngine final : public Engine {
 public:
  FakeEngine(std::shared_ptr<FakeMachine> machine, EngineKind kind) : machine_(std::move(machine)), kind_(kind) {}

  EngineKind kind() const override { return kind_; }

  std::vector<DeviceInfo> devices() override {
    if (kind_ != EngineKind::kCpu) ++machine_->gpu_listings;
    while (kind_ == EngineKind::kCuda && machine_->cuda_listing_hangs) std::this_thread::sleep_for(1ms);
    if (machine_->missing_drivers.contains(kind_)) throw EngineError(machine_->missing_drivers.at(kind_));
    std::vector<DeviceInfo> devices;
    for (const FakeCard& card : machine_->cards) {
      if (card.info.engine == kind_) devices.push_back(card.info);
    }
    return devices;
  }

  std::unique_ptr<Device> open(const DeviceInfo& device) override {
    FakeCard& card = machine_->cards.at(device.ordinal);
    ++card.opens;
    hang_while(card, Fault::kHungOpen);
    if (card.fault == Fault::kFailedOpen) throw EngineError("out of memory");
    return std::make_unique<FakeDevice>(machine_, card);
  }

 private:
  std::shared_ptr<FakeMachine> machine_;
  EngineKind kind_;
};

class FakeSensors final : public Sensors {
 public:
  explicit FakeSensors(std::shared_ptr<FakeMachine> machine) : machine_(std::move(machine)) {}

  SensorReading read(const PciAddress& address) override {
    for (const FakeCard& card : machine_->cards) {
      if (card.info.pci != address) continue;
      while (card.sensor_hangs) std::this_thread::sleep_for(1ms);
      const double celsius = card.celsius;
      return std::isnan(celsius) ? SensorReading{} : SensorReading{celsius, 250, 1800};
    }
    return {};
  }

  std::optional<std::uint32_t> other_processes(const PciAddress&, bool) override { return 0; }

 private:
  std::shared_ptr<FakeMachine> machine_;
};

std::size_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator());
}

}  // namespace

std::vector<FakeCard::Launch> FakeCard::recent_launches() const {
  const std::lock_guard lock(mutex_);
  return {recent_.begin(), recent_.end()};
}

void FakeCard::note(const Launch& launch) {
  const std::lock_guard lock(mutex_);
  recent_.push_back(launch);
  if (recent_.size() > launches_kept) recent_.pop_front();
  niceness = getpriority(PRIO_PROCESS, gettid());
  policy = sched_getscheduler(0);
  ++launches;
}

FakeMachine::FakeMachine() {
  cards.emplace_back().info = {.engine = EngineKind::kCpu,
                               .device_class = DeviceClass::kProcessor,
                               .name = "Fake CPU",
                               .driver = "built in",
                               .variants = {{"cpu-avx2"}, {"cpu-scalar"}}};
}

FakeCard& FakeMachine::add(EngineKind engine, u8 bus, DeviceClass device_class) {
  const bool cuda = engine == EngineKind::kCuda;
  FakeCard& card = cards.emplace_back();
  card.info = {.engine = engine,
               .ordinal = static_cast<u32>(cards.size() - 1),
               .device_class = device_class,
               .name = "Fake GPU",
               .driver = cuda ? "Fake CUDA 13" : "Fake Vulkan 1.3",
               .pci = device_class == DeviceClass::kSoftware ? std::nullopt : std::optional(PciAddress{0, bus, 0, 0}),
               .uuid = Uuid{{bus}},
               .variants = {{cuda ? "cuda" : "vulkan-u64"}}};
  return card;
}

Environment FakeMachine::environment() {
  const std::shared_ptr<FakeMachine> self = shared_from_this();
  Environment environment{.sensors = std::make_shared<FakeSensors>(self), .cpus = cpus, .cuda_kernel = cuda_kernel};
  for (const EngineKind kind : {EngineKind::kCuda, EngineKind::kVulkan, EngineKind::kCpu}) {
    environment.engines[kind] = std::make_shared<FakeEngine>(self, kind);
  }
  environment.now = [self] {
    const Instant now = Clock::now() + Duration(self->skipped_);
    std::array<char, 16> thread{};
    pthread_getname_np(pthread_self(), thread.data(), thread.size());
    if (std::string_view(thread.data()) == "quarry-loop") ++self->clock_readings;
    return now;
  };
  environment.tick = 2ms;
  return environment;
}

void FakeMachine::heal() {
  cuda_listing_hangs = false;
  for (FakeCard& card : cards) {
    card.fault = Fault::kNone;
    card.sensor_hangs = false;
  }
}

Footprint::Footprint()
    : threads(entries_in("/proc/self/task")),
      descriptors(entries_in("/proc/self/fd")),
      heap_bytes(__sanitizer_get_current_allocated_bytes != nullptr ? __sanitizer_get_current_allocated_bytes()
                                                                    : mallinfo2().uordblks + mallinfo2().hblkhd) {
  std::size_t size = 0;
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  resident_bytes = pages * getpagesize();
}

}  // namespace quarry::test
