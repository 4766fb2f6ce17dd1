#include "plugin/engines/engine.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {

TEST_CASE("a build without the Toolkit says why it has no CUDA") {
  const auto engine = make_cuda_engine();
  CHECK(engine->kind() == EngineKind::kCuda);
  CHECK_THROWS_WITH(engine->devices(), has("without the CUDA 13 Toolkit"));
  CHECK_THROWS_AS(engine->open({}), EngineError);
}

}  // namespace quarry::test
