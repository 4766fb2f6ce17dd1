// The benchmark on the real plugin, over stand-in NVIDIA drivers.
#include <fmt/core.h>

#include "node_glue/command/trial.hpp"
#include "tests/support/nvidia/stand_in.hpp"
#include "tests/support/test.hpp"

using namespace quarry;
using namespace std::chrono_literals;

TEST_CASE("a benchmark reads a card's sensors, and refuses the card once another process is on it") {
  const test::TemporaryFolder folder;
  const command::Flags flags{
      .config = folder.write("node.json", fmt::format(R"({{"mining": {{"plugin": "{}"}}}})", QUARRY_PLUGIN)),
      .kernel = "cuda-loop"};
  const command::BenchOptions options{.warm_up = 0s};

  test::nvidia::install();
  {
    command::Trial trial(flags, options);
    do {
      trial.run_round(50ms, "");
    } while (!trial.figures()["power_watts"]);
    const config::Json figures = trial.figures();
    CHECK(figures["engine"].text() == "cuda");
    CHECK(figures["clock_mhz"].number() == 1800);
    CHECK(figures["megahashes_per_joule"].number() == Approx(*figures["hashrate"].number() / 250e6));
  }
  test::nvidia::install({.cards = {{.other_processes = 1}}});
  CHECK_THROWS_WITH(command::Trial(flags, options).run_round(120s, ""),
                    test::has("another process is using Stand-in GPU"));
}
