#include "plugin/engines/engine.hpp"
#include "tests/support/nvidia/stand_in.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

constexpr PciAddress kCard = {0, 1, 0, 0};

}  // namespace

TEST_CASE("NVML's readings go by PCI address, domain included, on new drivers and old") {
  const TemporaryFolder sysfs;
  const PciAddress twin{1, 1, 0, 0};
  nvidia::install({.cards = {{.pci = twin, .sensors = {85, 699.5, 1980}}, {.pci = kCard, .sensors = {40, 70, 345}}},
                   .cuda_version = GENERATE(13000, 12040)});
  {
    const auto sensors = make_sensors(sysfs.path());
    CHECK(nvidia::live_handles() == 0);
    CHECK(sensors->read(kCard) == SensorReading{40, 70, 345});
    CHECK(sensors->read(twin) == SensorReading{85, 699.5, 1980});
    CHECK(sensors->read({0, 2, 0, 0}) == SensorReading{});
    CHECK(nvidia::live_handles() == 1);
  }
  CHECK(nvidia::live_handles() == 0);
}

TEST_CASE("what NVML cannot read is absent") {
  const TemporaryFolder sysfs;
  nvidia::install({.cards = {{.sensors = {.celsius = 50}}}});
  const auto sensors = make_sensors(sysfs.path());
  CHECK(sensors->read(kCard) == SensorReading{.celsius = 50});
  nvidia::set_fault(0, nvidia::Fault::kLostDevice);
  CHECK(sensors->read(kCard) == SensorReading{});
  CHECK_FALSE(sensors->other_processes(kCard, false));
}

TEST_CASE("hwmon serves where NVML does not start") {
  const TemporaryFolder sysfs;
  sysfs.write("0000:01:00.0/hwmon/hwmon0/temp1_input", "33000");
  nvidia::install({.nvml_works = false});
  CHECK(make_sensors(sysfs.path())->read(kCard) == SensorReading{.celsius = 33});
  CHECK(nvidia::live_handles() == 0);
}

TEST_CASE("other processes are counted, and this one is not") {
  const std::uint32_t others = GENERATE(0, 1, 100);
  nvidia::install({.cards = {{.other_processes = others}}, .in_container = GENERATE(false, true)});
  CHECK(make_sensors()->other_processes(kCard, false) == others);
  const auto engine = make_cuda_engine();
  const auto device = engine->open(engine->devices().at(0));
  CHECK(make_sensors()->other_processes(kCard, true) == others);
}

}  // namespace quarry::test
