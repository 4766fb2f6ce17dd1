// The Vulkan engine's host code, over the stand-in loader.
#include <future>

#include "tests/cpu/searching.hpp"
#include "tests/vulkan/stand_in/stand_in.hpp"

namespace quarry::test::vulkan {
namespace {

using namespace std::chrono_literals;

const Variant kU32{"vulkan-u32", ""};
const Variant kU64{"vulkan-u64", ""};

std::vector<DeviceInfo> listing(const Machine& machine) {
  install(machine);
  return make_vulkan_engine()->devices();
}

std::unique_ptr<Device> open_card(const DeviceInfo& card) {
  auto device = make_vulkan_engine()->open(card);
  device->select(kU32);
  return device;
}

std::unique_ptr<Device> open_only(const Card& card) { return open_card(listing({.cards = {card}}).at(0)); }

Batch small_batch() { return {line_number(1), 10, 100, kEveryNonce / 2}; }

void check_nothing_is_left() {
  CHECK(live_handles() == 0);
  CHECK(live_instances() <= 1);  // The one that keeps the driver loaded.
}

}  // namespace

// CTest gives this a process of its own.
TEST_CASE("one listing leaves no driver loaded, and any number of reopenings leave it usable", "[.fresh]") {
  const DeviceInfo card = listing({}).at(0);
  CHECK(live_instances() == 0);
  for (int i = 0; i < 100; ++i) REQUIRE_NOTHROW(open_card(card));
  CHECK(live_instances() == 1);
}

TEST_CASE("devices are listed in the loader's order, with what identifies them") {
  Card integrated = card_on_bus(2);
  integrated.device_class = DeviceClass::kIntegrated;
  integrated.has_int64 = false;
  integrated.name = std::string(300, 'x');
  const auto devices = listing({.cards = {software_renderer(), card_on_bus(9), integrated}});
  REQUIRE(devices.size() == 3);
  CHECK(devices[0].device_class == DeviceClass::kSoftware);
  CHECK_FALSE(devices[0].pci.has_value());
  CHECK(devices[1].device_class == DeviceClass::kDiscrete);
  CHECK(devices[1].ordinal == 1);
  CHECK(devices[1].pci == PciAddress{0, 9, 0, 0});
  CHECK(devices[1].uuid == Uuid{{9}});
  CHECK(devices[1].driver == "Stand-in 1.0, Vulkan 1.3");
  CHECK(devices[1].variants == std::vector{kU64, kU32});
  CHECK(devices[2].device_class == DeviceClass::kIntegrated);
  CHECK(devices[2].variants == std::vector{kU32});
  CHECK(devices[2].name == std::string(256, 'x'));
  CHECK_THROWS_WITH(open_card(devices[2])->select(kU64), has("cannot run the kernel vulkan-u64"));
  check_nothing_is_left();
}

TEST_CASE("what cannot be driven says what was found and what is needed") {
  CHECK_THROWS_WITH(listing({.has_driver = false}), has("no Vulkan driver is installed"));
  CHECK_THROWS_WITH(listing({.old_loader = true}), has("version 1.0, and 1.1 is needed"));
  CHECK(listing({.cards = {}}).empty());

  const auto devices = listing({.cards = {{.name = "old", .minor_version = 0}, {.has_compute_queue = false}}});
  CHECK(devices.at(0).why_unusable == "its driver offers Vulkan 1.0, and 1.1 is needed");
  CHECK(devices.at(1).why_unusable == "it has no Vulkan compute queue");
  for (const DeviceInfo& device : devices) {
    CHECK(device.variants.empty());
    CHECK_THROWS_WITH(open_card(device), device.why_unusable);
  }
}

TEST_CASE("a card is opened by its identity, whatever its place has become") {
  const auto devices = listing({.cards = {card_on_bus(1), card_on_bus(2)}});
  install({.cards = {card_on_bus(2), card_on_bus(3)}});
  open_card(devices[1]);
  CHECK(counters(0).devices_made == 1);
  CHECK_THROWS_WITH(open_card(devices[0]), has("no longer lists Stand-in GPU"));

  // Some drivers give twin cards nothing to tell them apart by.
  const Card twin{.pci = {}, .uuid = {}};
  const auto twins = listing({.cards = {twin, twin}});
  CHECK_FALSE(twins[1].uuid.has_value());
  open_card(twins[1]);
  CHECK(counters(0).devices_made == 0);
}

TEST_CASE("two batches are in flight, over one upload and one pipeline a variant") {
  const auto device = open_only({});
  check_searching(*device);
  for (const Variant& variant : {kU64, kU32, kU64}) device->select(variant);
  CHECK(counters(0).most_in_flight == 2);
  CHECK(counters(0).uploads == 1);
  CHECK(counters(0).pipelines_made == 2);
}

TEST_CASE("a batch beyond the device's limit on workgroups is split into dispatches") {
  const auto device = open_only({.most_groups = 3});
  REQUIRE(device->grid() == 3 * 128);
  const Batch batch{line_number(1), kLineLength - 1000, 1000, kEveryNonce};
  check_result(batch, search(*device, batch));
  CHECK(counters(0).dispatches == 3);
  CHECK(counters(0).launches == 1);
}

TEST_CASE("a batch is timed on a queue with a short clock or none") {
  const auto device = open_only({.timestamp_bits = GENERATE(0U, 36U), .hashes_per_second = 10'000});
  const auto before = std::chrono::steady_clock::now();
  const BatchResult result = search(*device, small_batch());
  CHECK(result.busy >= 9ms);
  CHECK(result.busy <= std::chrono::steady_clock::now() - before);
}

TEST_CASE("a fault names the call and the result, and the card can be opened again after it") {
  const auto [fault, text] = GENERATE(table<Fault, std::string>({
      {Fault::kFailedOpen, "vkCreateDevice: VK_ERROR_INITIALIZATION_FAILED"},
      {Fault::kFailedMapping, "vkMapMemory: VK_ERROR_MEMORY_MAP_FAILED"},
      {Fault::kFailedLaunch, "vkQueueSubmit: VK_ERROR_OUT_OF_DEVICE_MEMORY"},
      {Fault::kLostDevice, "vkCreateDevice: VK_ERROR_DEVICE_LOST"},
  }));
  const DeviceInfo card = listing({.cards = {{.fault = fault}}}).at(0);
  CHECK_THROWS_WITH(search(*open_card(card), small_batch()), text);
  check_nothing_is_left();
  set_fault(0, Fault::kNone);
  check_result(small_batch(), search(*open_card(card), small_batch()));
}

TEST_CASE("whichever call fails, the failure is reported and nothing is left behind") {
  u64 call = 1;
  for (;; ++call) {
    const DeviceInfo card = listing({.failing_call = call}).at(0);
    try {
      check_result(small_batch(), search(*open_card(card), small_batch()));
      break;
    } catch (const EngineError& error) {
      CHECK_THAT(error.what(), has("VK_ERROR_OUT_OF_DEVICE_MEMORY"));
    }
    check_nothing_is_left();
  }
  CHECK(call > 30);
}

TEST_CASE("a device lost with batches in flight leaves its neighbour mining") {
  const auto cards = listing({.cards = {card_on_bus(1), card_on_bus(2)}});
  const auto lost = open_card(cards[0]);
  lost->submit(0, small_batch());
  lost->submit(1, small_batch());
  set_fault(0, Fault::kLostDevice);
  CHECK_THROWS_WITH(lost->wait(0), "vkWaitForFences: VK_ERROR_DEVICE_LOST");
  check_result(small_batch(), search(*open_card(cards[1]), small_batch()));
}

TEST_CASE("rubbish from a lost device is not read past the result slots") {
  const BatchResult result = search(*open_only({.fault = Fault::kSilentLoss}), small_batch());
  CHECK(result.found == 0xffff'ffff);
  CHECK(result.hits.size() == kMaxHits);
}

TEST_CASE("a card whose start hangs holds up no other") {
  const auto cards = listing({.cards = {card_on_bus(1), card_on_bus(2)}});
  set_fault(0, Fault::kHungOpen);
  const auto engine = make_vulkan_engine();
  auto hung = std::async(std::launch::async, [&] { return engine->open(cards[0]); });
  while (counters(0).hung_calls == 0) hung.wait_for(1ms);
  CHECK(engine->devices().size() == 2);
  CHECK(engine->open(cards[1]) != nullptr);
  set_fault(0, Fault::kNone);
  CHECK(hung.get() != nullptr);
}

}  // namespace quarry::test::vulkan
