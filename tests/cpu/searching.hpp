// What any engine's kernel must do, checked against the exact hash. The inputs are fixed, and raise no dropped carry.
#pragma once

#include <algorithm>

#include "plugin/engines/engine.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {

inline constexpr u64 kEveryNonce = ~u64{0};

inline NonceLine line_number(u8 number) { return {PreHash{{number}}, SealPrefix{{7, number}}}; }

inline BatchResult search(Device& device, const Batch& batch) {
  device.submit(0, batch);
  return device.wait(0);
}

/// The hits are all that there are, or if those flood the result slots, as many of them as fit.
inline void check_result(const Batch& batch, BatchResult result) {
  CAPTURE(batch.first, batch.count, batch.threshold);
  std::vector<Hit> exact;
  for (u32 nonce = batch.first; nonce < batch.first + batch.count; ++nonce) {
    if (const u64 top = batch.line.exact_top_bits(nonce); top <= batch.threshold) exact.push_back({nonce, top});
  }
  CHECK(result.searched == batch.count);
  CHECK(result.busy.count() > 0);
  CHECK(result.found == exact.size());
  CHECK(result.hits.size() == std::min<std::size_t>(exact.size(), kMaxHits));
  const auto order = [](Hit a, Hit b) { return std::pair(a.nonce, a.top_bits) < std::pair(b.nonce, b.top_bits); };
  std::sort(result.hits.begin(), result.hits.end(), order);
  CHECK(std::includes(exact.begin(), exact.end(), result.hits.begin(), result.hits.end(), order));
}

/// `device` has a variant selected, and is in epoch 0.
inline void check_searching(Device& device) {
  const NonceLine line = line_number(1);

  for (const u32 count : {1U, 7U, 129U}) {
    for (const Batch& end :
         {Batch{line, 0, count, kEveryNonce}, Batch{line, kLineLength - count, count, kEveryNonce}}) {
      check_result(end, search(device, end));
    }
  }

  // The threshold is inclusive, and both of its halves count.
  const u64 top = line.exact_top_bits(77);
  for (const u64 threshold : {top, top - 1, (top >> 32 << 32) - 1, (top | kEpsilon) + 1}) {
    CHECK(search(device, {line, 77, 1, threshold}).found == (threshold >= top ? 1U : 0U));
  }

  // A flood in one slot leaves the other, which has another line, alone.
  const Batch few{line_number(2), 1000, 300, kEveryNonce / 4};
  const Batch flood{line, 3, kMaxHits + 50, kEveryNonce};
  device.submit(1, few);
  device.submit(0, flood);
  check_result(few, device.wait(1));
  check_result(flood, device.wait(0));

  const Batch sealing{.line = line, .count = 1000, .threshold = kEveryNonce / 4, .seal_below = kEveryNonce / 8};
  const BatchResult sealed = search(device, sealing);
  CHECK((sealed.searched < sealing.count) == device.stops_early());
  check_result({line, 0, sealed.searched, sealing.threshold}, sealed);

  device.set_epoch(1);
  const BatchResult stale = search(device, {line, 0, kLineLength, kEveryNonce, 0});
  CHECK(stale.searched == 0);
  CHECK(stale.found == 0);
  device.set_epoch(0);
  check_result(few, search(device, few));
}

}  // namespace quarry::test
