// The controls of the stand-in libvulkan.so.1, whose cards hash on the CPU and fail on demand.
//
// A program that links `quarry_stand_in_vulkan` has it loaded, so the real engine, in the program or in libquarry.so,
// gets it in place of the system's loader. A child process gets it, with the default Machine, by putting
// QUARRY_STAND_IN_VULKAN_DIR on LD_LIBRARY_PATH. Any thread may call these functions. Cards are named by their index in
// Machine::cards.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plugin/engines/engine.hpp"

#pragma GCC visibility push(default)
namespace quarry::test::vulkan {

/// A fault lasts until another is set. Calls that hang go on when it ends.
enum class Fault {
  kNone,
  kFailedOpen,     ///< No logical device can be made.
  kHungOpen,       ///< Making a logical device does not return.
  kHungClose,      ///< Destroying a logical device does not return.
  kFailedMapping,  ///< Memory cannot be mapped.
  kFailedLaunch,   ///< Submissions are refused: out of memory.
  kLostDevice,     ///< Every call on the card fails. A logical device that has seen this stays lost.
  kSilentLoss,     ///< Waits succeed, as they may on a lost device, and mapped memory holds rubbish.
  kHungBatch,      ///< Batches do not end.
  kInventedHits,   ///< Beside the true hits come nonces that are none, with top bits of zero.
  kNoHits,         ///< Batches find nothing.
  kWrongHits,      ///< As many hits as there should be, each at the wrong nonce.
  kWrongInt64,     ///< As kWrongHits, in the shader that uses shaderInt64 alone.
};

struct Card {
  std::string name = "Stand-in GPU";
  std::optional<PciAddress> pci = PciAddress{0, 1, 0, 0};
  Uuid uuid{{1}};
  DeviceClass device_class = DeviceClass::kDiscrete;
  std::uint32_t minor_version = 3;  ///< Of Vulkan.
  bool has_int64 = true;
  bool has_compute_queue = true;
  std::uint32_t timestamp_bits = 64;
  std::uint32_t most_groups = 65'535;  ///< In one dispatch. More is refused.
  /// The most that it hashes in a second. 0: as fast as the waiting thread can, some hundreds of thousands.
  std::uint32_t hashes_per_second = 0;
  Fault fault = Fault::kNone;
};

/// A card on PCI bus `number`, whose UUID is that byte and then zeros: the same as the stand-in CUDA driver's.
inline Card card_on_bus(std::uint8_t number) { return {.pci = PciAddress{0, number, 0, 0}, .uuid = {{number}}}; }

inline Card software_renderer() {
  return {.name = "Stand-in renderer", .pci = {}, .uuid = {{0xff}}, .device_class = DeviceClass::kSoftware};
}

struct Machine {
  std::vector<Card> cards = {Card{}};  ///< In Vulkan's order.
  bool has_driver = true;              ///< Else the loader makes no instance.
  bool old_loader = false;             ///< Of Vulkan 1.0.
  bool hung_init = false;              ///< vkCreateInstance does not return until the next install().
  /// Of the calls on logical devices that can fail, the one with this number, from 1, runs out of memory.
  std::uint64_t failing_call = 0;
};

/// What has been done to a card since install().
struct Counters {
  std::uint64_t devices_made = 0;
  std::uint64_t pipelines_made = 0;
  std::uint64_t launches = 0;  ///< Submissions.
  std::uint64_t most_in_flight = 0;
  std::uint64_t dispatches = 0;
  std::uint64_t uploads = 0;
  std::uint64_t hashes = 0;
  std::uint64_t hung_calls = 0;  ///< Now.
};

/// Replaces the machine, as a reboot would. Calls that hang on the old one return, and what is left open on it can
/// still be closed.
void install(const Machine& machine = {});

void set_fault(std::size_t card, Fault fault);
Counters counters(std::size_t card);

/// Devices and their children that have been made and not yet destroyed.
std::size_t live_handles();
std::size_t live_instances();

}  // namespace quarry::test::vulkan
#pragma GCC visibility pop
