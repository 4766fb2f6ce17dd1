// What only a real driver can show, beside search_test.cpp.
#include "plugin/sensors/sensors.hpp"
#include "tests/cuda/cards.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {

TEST_CASE("NVML finds each card by the PCI address that CUDA gives") {
  for (const DeviceInfo& card : cards_under_test()) {
    INFO(card.name);
    REQUIRE(card.pci);
    const SensorReading reading = make_sensors()->read(*card.pci);
    CHECK(reading.celsius.value_or(0) > 5);
    CHECK(reading.celsius.value_or(0) < 120);
    CHECK(reading.clock_mhz.value_or(0) > 0);
  }
}

}  // namespace quarry::test
