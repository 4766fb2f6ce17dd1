// Preloaded into the quarry command, it gives the stand-in driver a hot card whose name is markup.
#include "tests/support/nvidia/stand_in.hpp"

[[gnu::constructor]] static void install_odd_card() {
  using namespace quarry::test::nvidia;
  install({.cards = {{.name = R"(<script>alert("\")</script><img src=x>)", .sensors = {90, 250, 1800}}}});
}
