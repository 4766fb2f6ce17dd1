// What every engine offers: list devices, open one, submit a batch, wait for it. Engines hold no policy and never log.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "config/identity.hpp"
#include "kernels/nonce_line.hpp"

namespace quarry {

/// A failed driver call. The text names the call and gives the driver's own words.
class EngineError : public std::runtime_error {
 public:
  enum class Scope {
    kDevice,   ///< Opening the device again may cure it.
    kProcess,  ///< A sticky error: this engine is lost, on every card, until the process restarts.
  };
  explicit EngineError(const std::string& what, Scope scope = Scope::kDevice)
      : std::runtime_error(what), scope_(scope) {}
  Scope scope() const { return scope_; }

 private:
  Scope scope_;
};

/// One way to run the search on a device: a kernel, in one of its launch shapes.
struct Variant {
  std::string kernel;  ///< The id that users see and pin, such as "cuda-loop".
  std::string shape;   ///< Such as "256". Empty where a kernel has one shape.
  bool operator==(const Variant&) const = default;
};

enum class DeviceClass { kDiscrete, kIntegrated, kSoftware, kProcessor };

/// A device as one engine sees it. A card that two APIs see has two of these, with the same PCI address or UUID.
struct DeviceInfo {
  EngineKind engine{};
  u32 ordinal = 0;  ///< The engine's own number for it.
  DeviceClass device_class{};
  std::string name;    ///< From the driver: any bytes.
  std::string driver;  ///< The driver's name and version: any bytes.
  std::optional<PciAddress> pci;
  std::optional<Uuid> uuid;
  std::vector<Variant> variants;  ///< The likeliest winner first. Empty if the engine cannot drive the device.
  std::string why_unusable;       ///< If so, what was found and what is needed.
  bool operator==(const DeviceInfo&) const = default;
};

/// Search nonces [first, first + count) of `line` for top bits of at most `threshold`.
struct Batch {
  NonceLine line;
  u32 first = 0;
  u32 count = 0;  ///< At least 1, and first + count is at most kLineLength. Whole grids are fastest.
  u64 threshold = 0;
  u32 epoch = 0;       ///< See Device::set_epoch.
  u64 seal_below = 0;  ///< A hit with top bits under this is a seal, and cuts the batch short. See Device::stops_early.
};

struct BatchResult {
  u32 searched = 0;       ///< Nonces [first, first + searched) were hashed. Under `count` only if it was cut short.
  u32 found = 0;          ///< How many passed the filter. Over hits.size() if they flooded the result slots.
  std::vector<Hit> hits;  ///< At most kMaxHits, in any order. As the device gave them: trust nothing here.
  std::chrono::nanoseconds
      busy{};  ///< The device's time on the batch. A queued batch's time may overlap the one before.
};

/// An open device with two batch slots. One thread makes all calls but set_epoch. Calls throw EngineError, and a call
/// into a driver may never return. After an error the only thing to do with a device is to destroy it.
class Device {
 public:
  static constexpr std::size_t kSlots = 2;

  virtual ~Device() = default;

  /// Chooses one of DeviceInfo::variants for the batches that follow. Needed before the first; both slots must be idle.
  /// Tuning calls it before every batch, so choosing a variant for the second time must be cheap.
  virtual void select(const Variant& variant) = 0;

  /// How many nonces fill the device once, with the selected variant.
  virtual u32 grid() const = 0;

  /// Queues a batch in an idle slot, and returns without waiting for it.
  virtual void submit(std::size_t slot, const Batch& batch) = 0;

  /// Blocks, without spinning, until the slot's batch ends, and leaves the slot idle. Wait in the order of submission.
  virtual BatchResult wait(std::size_t slot) = 0;

  /// Cuts short every batch, running or yet to come, whose epoch is not this one. A device starts in epoch 0.
  /// Any thread may call it: it is one store to memory.
  virtual void set_epoch(u32 epoch) noexcept = 0;

  /// Whether a new epoch or a seal cuts short a batch that has been submitted. If not, it runs to its end.
  virtual bool stops_early() const = 0;

  /// How long a batch should run. Unless the device stops early, a seal and a new template must wait that out, so it is
  /// then as short as the host's cost of a batch allows.
  virtual std::chrono::milliseconds batch_time() const = 0;
};

/// A way to drive devices. Making one costs nothing: its driver is loaded on first use. Safe to call from any thread.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual EngineKind kind() const = 0;

  /// Throws EngineError, with the cause, if the driver is missing or too old, or the build lacks this engine.
  virtual std::vector<DeviceInfo> devices() = 0;

  /// The device may outlive the engine. The CPU engine lists one device, to be opened once for each mining thread.
  virtual std::unique_ptr<Device> open(const DeviceInfo& device) = 0;
};

std::unique_ptr<Engine> make_cuda_engine();
std::unique_ptr<Engine> make_vulkan_engine();
std::unique_ptr<Engine> make_cpu_engine();

}  // namespace quarry
