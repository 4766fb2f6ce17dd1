// Points search_test.cpp at the cards of this machine, and reads their sensors.
#include "plugin/sensors/sensors.hpp"
#include "tests/cuda/cards.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {

std::vector<DeviceInfo> cards_under_test() {
  try {
    std::vector<DeviceInfo> cards = make_cuda_engine()->devices();
    std::erase_if(cards, [](const DeviceInfo& card) { return card.variants.empty(); });
    if (cards.empty()) skip("CUDA can drive no card here");
    return cards;
  } catch (const EngineError& error) {
    // A sticky error is an earlier test's doing.
    if (error.scope() == EngineError::Scope::kProcess) throw;
    skip(error.what());
    return {};
  }
}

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
