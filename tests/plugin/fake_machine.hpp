// Engines, sensors and a clock that a test controls. The cards are tiny: a batch is a few dozen exact hashes.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <set>

#include "plugin/supervisor/environment.hpp"

namespace quarry::test {

/// It lasts until another is set, and calls that hang go on when it ends.
enum class Fault {
  kNone,
  kFailedOpen,
  kHungOpen,
  kHungClose,
  kFailedLaunch,
  kHungBatch,
  kSticky,
  // These three spare the self-test, as a card that goes bad under load would.
  kInventedHits,
  kNoHits,
  kFlood,  ///< It ignores the filter, and counts far more hits than there are slots.
};

/// A device as one engine sees it.
struct FakeCard {
  static constexpr u32 kGrid = 8;
  /// What a card claims, so that it is given batches of 32 nonces. It takes about a millisecond over each.
  static constexpr double kRate = 3300;

  struct Launch {
    Variant variant;
    Batch batch;
    std::size_t in_flight;  ///< With this one.
  };

  // Set these before the miner is made.
  DeviceInfo info;
  std::map<std::string, double> speed;  ///< By "kernel shape", as a multiple of kRate. 1 if not listed.
  std::set<std::string> miscomputing;   ///< Kernels that fail the self-test.
  std::set<std::string> unloadable;     ///< Kernels that the driver refuses.
  bool stops_early = true;
  std::size_t launches_kept = 1000;
  std::chrono::microseconds batch_delay{500};
  /// Sees each mining batch as the host gets it, with a number that is unique to the open device.
  std::function<void(u64 device, const Batch&, const BatchResult&)> on_result;

  std::atomic<Fault> fault = Fault::kNone;
  std::atomic<double> celsius = 60;  ///< NaN for no sensor.
  std::atomic<bool> sensor_hangs = false;

  // These count mining batches, not the self-test's.
  std::atomic<u64> launches = 0;
  std::atomic<u64> opens = 0;
  std::atomic<int> open_now = 0;
  std::atomic<int> hung_now = 0;
  std::atomic<int> niceness = 0;  ///< Of the thread that last launched.
  std::atomic<int> policy = 0;    ///< Likewise.

  std::vector<Launch> recent_launches() const;
  void note(const Launch& launch);

 private:
  mutable std::mutex mutex_;
  std::deque<Launch> recent_;
};

/// Make it with std::make_shared: threads that hang keep it alive.
class FakeMachine : public std::enable_shared_from_this<FakeMachine> {
 public:
  /// It has a processor, and no card.
  FakeMachine();

  /// A card on PCI bus `bus`, whose UUID starts with that byte. Engines list cards in the order that they are added.
  FakeCard& add(EngineKind engine, u8 bus, DeviceClass device_class = DeviceClass::kDiscrete);
  FakeCard& processor() { return cards.front(); }

  Environment environment();
  /// Moves the policy clock on, and no other.
  void skip(Duration time) { skipped_ += time.count(); }
  /// Ends every fault and hang.
  void heal();

  std::deque<FakeCard> cards;
  std::map<EngineKind, std::string> missing_drivers;  ///< With what the engine says of each.
  std::atomic<bool> cuda_listing_hangs = false;
  std::string cuda_kernel;
  u32 cpus = 2;

  std::atomic<u64> gpu_listings = 0;
  /// By the supervisor's thread, which reads the clock twice a tick.
  std::atomic<u64> clock_readings = 0;

 private:
  std::atomic<Duration::rep> skipped_ = 0;
};

/// What the process holds.
struct Footprint {
  Footprint();
  std::size_t threads;
  std::size_t descriptors;
  std::size_t heap_bytes;
  std::size_t resident_bytes;
};

}  // namespace quarry::test
