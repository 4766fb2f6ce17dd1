#include "plugin/sensors/hwmon.hpp"

#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

using namespace std::chrono_literals;

/// In a PCI domain that no real card here is in.
constexpr PciAddress kCard{0xabc, 0x0a, 0, 0};
const std::filesystem::path kFolder = "0abc:0a:00.0/hwmon/hwmon7";

}  // namespace

TEST_CASE("an AMD card's sensors are read from its own folder, in its own domain") {
  const TemporaryFolder sysfs;
  sysfs.write(kFolder / "temp1_input", "61500\n");
  sysfs.write(kFolder / "temp2_input", "88000\n");
  sysfs.write(kFolder / "power1_average", "212000000\n");
  sysfs.write(kFolder / "freq1_input", "2482000000\n");
  sysfs.write("0abd:0a:00.0/hwmon/hwmon2/temp1_input", "-4000\n");

  const auto sensors = make_sensors(sysfs.path());
  CHECK(sensors->read(kCard) == SensorReading{61.5, 212, 2482});
  CHECK(sensors->read({0xabd, 0x0a, 0, 0}) == SensorReading{.celsius = -4});
  CHECK(sensors->read({0xabc, 0x0b, 0, 0}) == SensorReading{});
  CHECK_FALSE(sensors->other_processes(kCard, false));
}

TEST_CASE("a file that cannot be read is no reading, and not zero") {
  const TemporaryFolder sysfs;
  sysfs.write(kFolder / "temp1_input", GENERATE("", "N/A\n", "99999999999999999999999\n"));
  sysfs.write(kFolder / "freq1_input/a_folder_in_its_place", "");
  sysfs.write(kFolder / "power1_input", "5000000\n");
  CHECK(make_sensors(sysfs.path())->read(kCard) == SensorReading{.watts = 5});
  CHECK(make_sensors(sysfs.path() / "missing")->read(kCard) == SensorReading{});
}

TEST_CASE("an Intel card's power is the slope of its energy counter") {
  const TemporaryFolder sysfs;
  Hwmon hwmon(sysfs.path());
  const auto watts_at = [&](std::chrono::seconds time, const char* microjoules) {
    sysfs.write(kFolder / "energy1_input", microjoules);
    return hwmon.read(kCard, Hwmon::Clock::time_point(time)).watts;
  };
  CHECK_FALSE(watts_at(10s, "1000000000"));
  CHECK(watts_at(12s, "1300000000") == 150);
  CHECK_FALSE(watts_at(12s, "1300000001"));
  CHECK_FALSE(watts_at(13s, "0"));  // The driver was loaded again.
  CHECK(watts_at(14s, "40000000") == 40);
}

}  // namespace quarry::test
