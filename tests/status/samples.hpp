// Blocks and snapshots for the tests to start from.
#pragma once

#include <cstring>
#include <thread>

#include "plugin/status/status.hpp"

namespace quarry::test {

using namespace std::chrono_literals;

inline constexpr WallTime kNoon = std::chrono::sys_days(2026y / 3 / 1) + 12h;

inline Seal seal_of(u64 number) {
  Seal seal{};
  std::memcpy(seal.data(), &number, sizeof number);
  return seal;
}

inline Block block_at(u64 height) {
  return {.found_at = kNoon,
          .height = height,
          .pre_hash = {{0xab}},
          .seal = seal_of(height),
          .difficulty = Difficulty(4'000'000),
          .device = "NVIDIA H100",
          .kernel = "cuda-loop",
          .effort = 0.5};
}

/// An hour into a run on one card, at 1 GH/s.
inline Snapshot mining_snapshot() {
  Snapshot snapshot{.now = Instant(2h), .wall_now = kNoon};
  snapshot.started_at = snapshot.state_since = snapshot.now - 1h;
  snapshot.state = MinerState::kMining;
  snapshot.devices.push_back({.index = 0,
                              .name = "NVIDIA H100",
                              .pci = PciAddress{0, 1, 0, 0},
                              .engine = EngineKind::kCuda,
                              .kernel = "cuda-loop",
                              .state = DeviceState::kMining,
                              .hashes = 3'600'000'000'000,
                              .counted_at = snapshot.now - 1ns,
                              .hashrate = 1e9,
                              .verified_hashrate = 0.99e9,
                              .temperature_celsius = 61,
                              .power_watts = 500});
  snapshot.hashes = snapshot.devices[0].hashes;
  snapshot.difficulty = Difficulty(100'000'000'000'000);
  snapshot.effort = 0.036;
  snapshot.blocks.loaded = true;
  return snapshot;
}

/// Whether `condition` comes true, given far longer than it can need.
inline bool eventually(auto condition) {
  const auto deadline = Clock::now() + 60s;
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

}  // namespace quarry::test
