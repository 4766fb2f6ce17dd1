// Long runs of the whole plugin. Each prints its figures, and gives whether they pass.
#pragma once

#include <random>

#include "tests/plugin/fake_machine.hpp"
#include "tests/plugin/host.hpp"

namespace quarry::test {

/// On fake cards that fail at random, with pauses and reloads.
bool soak_with_faults(u64 templates, const std::filesystem::path& folder);

/// On the machine's own devices, with pauses and reloads. `overrides` is a JSON object of `mining` keys.
bool soak_for_real(std::chrono::seconds length, const std::string& overrides, const std::filesystem::path& folder);

/// On the same: each cycle makes a miner, takes one seal and destroys it.
bool soak_in_cycles(u64 cycles, const std::string& overrides, const std::filesystem::path& folder);

/// Seeded, though threads make no two runs alike.
class Dice {
 public:
  u64 below(u64 bound) { return random_() % bound; }
  bool one_in(u64 odds) { return below(odds) == 0; }

 private:
  std::mt19937_64 random_{1};
};

constexpr double in_mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace quarry::test
