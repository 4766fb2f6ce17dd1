// Seeded inputs for property tests of field arithmetic.
#pragma once

#include <random>
#include <vector>

#include "kernels/field.hpp"

namespace quarry::test {

/// Every 64-bit word whose halves both lie at a carry edge, then `random_count` seeded random words.
inline std::vector<u64> edge_words(std::size_t random_count = 0) {
  const std::vector<u64> halves = {0, 1, 2, 0x7fff'ffff, 0x8000'0000, 0xffff'fffd, 0xffff'fffe, 0xffff'ffff};
  std::vector<u64> words;
  for (const u64 high : halves) {
    for (const u64 low : halves) words.push_back(high << 32 | low);
  }
  std::mt19937_64 random(1);
  for (std::size_t i = 0; i < random_count; ++i) words.push_back(random());
  return words;
}

}  // namespace quarry::test
