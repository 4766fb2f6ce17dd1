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

}  // namespace quarry::test
