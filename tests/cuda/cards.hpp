// What the suite over the stand-in driver and the suite on real cards share.
#pragma once

#include <vector>

#include "plugin/engines/engine.hpp"

namespace quarry::test {

/// The cards to test on. Each suite defines it; if it gives none, it has reported the test as skipped.
std::vector<DeviceInfo> cards_under_test();

inline const NonceLine& test_line() {
  static const NonceLine line(PreHash{{1, 2, 3}}, SealPrefix{{4, 5, 6}});
  return line;
}

inline constexpr u64 kEveryNonce = ~u64{0};

inline BatchResult run_batch(Device& device, const Batch& batch) {
  device.submit(0, batch);
  return device.wait(0);
}

}  // namespace quarry::test
