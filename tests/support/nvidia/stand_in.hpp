// The controls of the stand-in libcuda.so.1 and libnvidia-ml.so.1, whose cards hash on the CPU and fail on demand.
//
// A program that links `quarry_stand_in_nvidia` has both loaded, so the real engine and sensors, in the program or in
// libquarry.so, get them in place of the system's. A child process gets them, with the default Machine, by putting
// QUARRY_STAND_IN_NVIDIA_DIR on LD_LIBRARY_PATH. Any thread may call these functions. Cards are named by their index in
// Machine::cards.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plugin/sensors/sensors.hpp"

#pragma GCC visibility push(default)
namespace quarry::test::nvidia {

/// A fault lasts until another is set. Calls that hang go on when it ends.
enum class Fault {
  kNone,
  kFailedOpen,    ///< No context can be made: out of memory.
  kHungOpen,      ///< Making a context does not return.
  kHungClose,     ///< Destroying a context does not return.
  kFailedLaunch,  ///< Launches are refused.
  kLostDevice,    ///< Every call on the card fails, NVML's too.
  kStickyError,   ///< The next batch traps. From then on every CUDA call fails, on every card, until install().
  kHungBatch,     ///< Batches do not end, even when cut short.
  kInventedHits,  ///< Beside the true hits come nonces that are none, with top bits of zero.
  kNoHits,        ///< Batches claim to have searched everything, and find nothing.
  kWrongHits,     ///< As many hits as there should be, each at the wrong nonce.
};

struct Card {
  std::string name = "Stand-in GPU";
  PciAddress pci{0, 1, 0, 0};
  Uuid uuid{{1}};
  int architecture = 90;
  int multiprocessors = 1;  ///< Each holds one block.
  bool integrated = false;
  /// The most that it hashes in a second. 0: as fast as one CPU thread, some hundreds of thousands.
  std::uint32_t hashes_per_second = 0;
  SensorReading sensors{60, 250, 1800};
  std::uint32_t other_processes = 0;
  Fault fault = Fault::kNone;
};

/// A card on PCI bus `number`, whose UUID is that byte and then zeros.
inline Card card_on_bus(std::uint8_t number) { return {.pci = {0, number, 0, 0}, .uuid = {{number}}}; }

struct Machine {
  std::vector<Card> cards = {Card{}};  ///< In CUDA's order. NVML finds them by PCI address alone.
  int cuda_version = 13000;            ///< 12040 for a driver that stops at CUDA 12.4.
  bool hung_init = false;              ///< cuInit does not return until the next install().
  bool nvml_works = true;              ///< Else NVML does not start, as after a driver update with no reboot.
  bool in_container = false;           ///< NVML knows this process by another id.
};

/// What has been done to a card since install().
struct Counters {
  std::uint64_t contexts_made = 0;
  std::uint64_t launches = 0;
  std::uint64_t events_recorded = 0;
  std::uint64_t uploads = 0;
  std::uint64_t hashes = 0;
  std::uint64_t bytes_held = 0;    ///< Now, on the card.
  std::uint64_t hung_calls = 0;    ///< Now.
  std::uint32_t last_blocks = 0;   ///< Of the latest launch.
  std::string last_kernel_symbol;  ///< Of the latest launch.
};

/// Replaces the machine, as a reboot would. Calls that hang on the old one return, and what is left open on it can
/// still be closed.
void install(const Machine& machine = {});

void set_fault(std::size_t card, Fault fault);
void set_sensors(std::size_t card, const SensorReading& sensors);
Counters counters(std::size_t card);

/// Contexts, streams, events, modules, allocations and NVML sessions that have been made and not yet released.
std::size_t live_handles();

}  // namespace quarry::test::nvidia
#pragma GCC visibility pop
