#include "plugin/supervisor/thermostat.hpp"

#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

struct HeatedCard {
  /// Takes these readings in turn, one a second, and gives what was logged.
  Texts read(const std::vector<std::optional<double>>& readings, std::chrono::seconds time = 1s) {
    Texts told;
    for (std::size_t i = 0; time > 0s; time -= 1s, now += 1s, ++i) {
      for (const auto& line : thermostat.update(limit, readings[i % readings.size()], now)) told.push_back(line.second);
    }
    return told;
  }

  Thermostat thermostat;
  std::optional<TemperatureSettings> limit = TemperatureSettings{.pause_at = 85, .resume_at = 75};
  Instant now;
};

const Texts kPaused = {"paused at 86 °C, until it cools to 75 °C"};
const Texts kResumed = {"no longer paused for heat"};

TEST_CASE_METHOD(HeatedCard, "a run of pauses is summed up every ten minutes, and a later one is told afresh") {
  CHECK(read({86}) == kPaused);
  CHECK(read({70}, 3s) == kResumed);
  const Texts hour = read({86, 70, 80, 84}, 1h);
  REQUIRE(hour.size() == 6);
  CHECK(hour.back() ==
        "150 more pauses for heat in 10 min, and 25% of that time paused; a lower \"duty_percent\" may keep it under "
        "the limit");

  CHECK(read({60}, 20min).size() == 1);
  CHECK(read({86}) == kPaused);
}

TEST_CASE_METHOD(HeatedCard, "one long pause takes two lines, and ends with its limit") {
  CHECK(read({86, 80}, 1h) == kPaused);
  CHECK(thermostat.hot());
  limit.reset();
  CHECK(read({86}) == kResumed);
  CHECK_FALSE(thermostat.hot());
}

TEST_CASE_METHOD(HeatedCard, "a sensor that comes and goes is told of every ten minutes, and an absent one once") {
  const std::string unprotected = "no temperature can be read, so the limit does not protect it";
  CHECK(read({std::nullopt, 60}, 1h) == Texts(6, unprotected));
  CHECK(read({std::nullopt}, 1h) == Texts{unprotected});
  CHECK(thermostat.blind());

  CHECK(read({86}) == kPaused);
  CHECK(read({std::nullopt}) == Texts{"no temperature can be read, so it stays paused"});
  CHECK(thermostat.hot());
}

}  // namespace
}  // namespace quarry::test
