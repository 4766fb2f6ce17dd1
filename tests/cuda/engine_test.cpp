// The CUDA engine over the stand-in driver: what it asks of the driver, and how it fails.
#include <future>
#include <set>
#include <thread>

#include "kernels/cuda/catalog.hpp"
#include "tests/cuda/cards.hpp"
#include "tests/support/nvidia/stand_in.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {

std::vector<DeviceInfo> cards_under_test() {
  nvidia::install();
  return make_cuda_engine()->devices();
}

namespace {

using nvidia::Fault;
using Scope = EngineError::Scope;

std::unique_ptr<Device> open_card(std::size_t index = 0) {
  const auto engine = make_cuda_engine();
  const DeviceInfo card = engine->devices().at(index);
  auto device = engine->open(card);
  device->select(card.variants.at(0));
  return device;
}

template <class Call>
EngineError error_of(Call call) {
  try {
    call();
  } catch (const EngineError& error) {
    return error;
  }
  throw std::logic_error("the call did not fail");
}

Batch small_batch(u64 threshold = kEveryNonce / 4) { return {test_line(), 0, 600, threshold}; }

}  // namespace

TEST_CASE("cards are listed in CUDA's order, without a context") {
  nvidia::Card second{.name = "<b>\xff", .pci = {0x10000, 0xc1, 31, 0}, .uuid = {{7, 8}}, .integrated = true};
  nvidia::install({.cards = {nvidia::card_on_bus(9), second}, .cuda_version = 13020});
  const std::vector<DeviceInfo> cards = make_cuda_engine()->devices();
  REQUIRE(cards.size() == 2);
  CHECK(cards[0].pci == PciAddress{0, 9, 0, 0});
  CHECK(cards[0].device_class == DeviceClass::kDiscrete);
  CHECK(cards[0].variants.size() == cuda::kernels_for(90).size());
  CHECK_THAT(cards[0].driver, has("CUDA 13.2"));
  CHECK(cards[1].ordinal == 1);
  CHECK(cards[1].name == second.name);
  CHECK(cards[1].pci == second.pci);
  CHECK(cards[1].uuid == second.uuid);
  CHECK(cards[1].device_class == DeviceClass::kIntegrated);
  CHECK(nvidia::counters(0).contexts_made == 0);
}

TEST_CASE("an old driver, an old card and no card are each named") {
  const auto engine = make_cuda_engine();
  nvidia::install({.cuda_version = 12040});
  CHECK_THROWS_WITH(engine->devices(), has("it has CUDA 12.4") && has("CUDA 13.0 is needed (driver 580 or later)"));

  nvidia::install({.cards = {}});
  CHECK_THROWS_WITH(engine->devices(), has("cuInit: no CUDA-capable device is detected (CUDA_ERROR_NO_DEVICE)"));

  nvidia::install({.cards = {{.architecture = 61}}});
  const DeviceInfo card = engine->devices().at(0);
  CHECK(card.variants.empty());
  CHECK_THAT(card.why_unusable, has("sm_61") && has("sm_75"));
  CHECK_THROWS_WITH(engine->open(card), has("sm_61"));
}

TEST_CASE("a batch is one launch and one event, of at most a whole grid") {
  nvidia::install({.cards = {{.multiprocessors = 3}}});
  const auto device = open_card();
  const cuda::Kernel kernel = cuda::kernels_for(90).front();
  REQUIRE(device->grid() == 3 * kernel.threads);
  const nvidia::Counters before = nvidia::counters(0);

  for (const auto& [count, blocks] : {std::pair{1U, 1U}, {kernel.threads + 1, 2U}, {4 * kernel.threads, 3U}}) {
    run_batch(*device, {test_line(), 0, count, 0});
    CHECK(nvidia::counters(0).last_blocks == blocks);
  }
  const nvidia::Counters after = nvidia::counters(0);
  CHECK(after.launches == 3);
  CHECK(after.events_recorded == 3);
  CHECK(after.uploads == before.uploads);
  CHECK(after.bytes_held == before.bytes_held);
}

TEST_CASE("each variant launches its own entry point, and a table is uploaded once") {
  nvidia::install();
  const auto device = make_cuda_engine()->open(make_cuda_engine()->devices().at(0));
  CHECK_THROWS_WITH(device->submit(0, small_batch()), has("no kernel is selected"));
  CHECK_THROWS_WITH(device->select({"cuda-lop", "1"}), has("cuda-lop") && has("sm_90"));

  const u64 uploads_at_open = nvidia::counters(0).uploads;
  std::set<decltype(cuda::Kernel::table)> tables;
  for (int pass = 0; pass < 2; ++pass) {
    for (const cuda::Kernel& kernel : cuda::kernels_for(90)) {
      device->select({std::string(kernel.id), std::string(kernel.shape)});
      run_batch(*device, {test_line(), 0, 1, 0});
      if (kernel.table != nullptr) tables.insert(kernel.table);
      CHECK(nvidia::counters(0).last_kernel_symbol == kernel.symbol);
      CHECK(nvidia::counters(0).uploads == uploads_at_open + tables.size());
    }
  }
  CHECK(nvidia::counters(0).bytes_held < (2U << 20));
}

TEST_CASE("a fault of one card spares the other, and opening it again cures it") {
  const auto [fault, text] = GENERATE(table<Fault, std::string>({
      {Fault::kFailedLaunch, "cuLaunchKernel: too many resources requested (CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)"},
      {Fault::kLostDevice, "cuLaunchKernel: unknown error (CUDA_ERROR_UNKNOWN)"},
  }));
  nvidia::install({.cards = {nvidia::card_on_bus(1), nvidia::card_on_bus(2)}});
  auto sick = open_card(0);
  nvidia::set_fault(0, fault);
  const EngineError error = error_of([&] { run_batch(*sick, small_batch()); });
  CHECK(error.what() == text);
  CHECK(error.scope() == Scope::kDevice);
  CHECK(make_cuda_engine()->devices().at(0).variants.empty() == (fault == Fault::kLostDevice));
  CHECK(run_batch(*open_card(1), small_batch()).searched == small_batch().count);

  sick.reset();
  CHECK(nvidia::live_handles() == 0);
  nvidia::set_fault(0, Fault::kNone);
  CHECK(run_batch(*open_card(0), small_batch()).searched == small_batch().count);
}

TEST_CASE("a failed open leaves nothing behind") {
  nvidia::install({.cards = {{.fault = Fault::kFailedOpen}}});
  CHECK_THROWS_WITH(open_card(), "cuCtxCreate: out of memory (CUDA_ERROR_OUT_OF_MEMORY)");
  CHECK(nvidia::live_handles() == 0);
}

TEST_CASE("a sticky error is the whole process's") {
  nvidia::install({.cards = {{.fault = Fault::kStickyError}, nvidia::card_on_bus(2)}});
  {
    const auto trapping = open_card(0);
    const auto other = open_card(1);
    CHECK(error_of([&] { run_batch(*trapping, small_batch()); }).scope() == Scope::kProcess);
    CHECK(error_of([&] { run_batch(*other, small_batch()); }).scope() == Scope::kProcess);
    CHECK(error_of([] { open_card(1); }).scope() == Scope::kProcess);
  }
  CHECK(nvidia::live_handles() == 0);
}

TEST_CASE("a card that hangs holds up no other") {
  const Fault fault = GENERATE(Fault::kHungOpen, Fault::kHungBatch, Fault::kHungClose);
  nvidia::install({.cards = {{.fault = fault}, nvidia::card_on_bus(2)}});
  auto hung = std::async(std::launch::async, [] { return run_batch(*open_card(0), small_batch()); });
  while (nvidia::counters(0).hung_calls == 0 &&
         hung.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
  }
  CHECK(run_batch(*open_card(1), small_batch()).searched == small_batch().count);
  CHECK(nvidia::counters(0).hung_calls == 1);
  nvidia::set_fault(0, Fault::kNone);
  CHECK(hung.get().searched == small_batch().count);
}

TEST_CASE("closing a device cuts its batches short and frees everything") {
  nvidia::install();
  {
    const auto device = open_card();
    device->set_epoch(1);
    device->submit(0, {test_line(), 0, kLineLength, 0, 1});
    device->submit(1, {test_line(), 0, kLineLength, 0, 0});
  }
  CHECK(nvidia::counters(0).hashes < kLineLength);
  CHECK(nvidia::live_handles() == 0);
}

TEST_CASE("a lying card's hits are handed on as they came") {
  nvidia::install();
  const auto device = open_card();
  const std::vector<Hit> honest = run_batch(*device, small_batch()).hits;
  const auto hits_with = [&](Fault fault) {
    nvidia::set_fault(0, fault);
    return run_batch(*device, small_batch()).hits;
  };
  CHECK(hits_with(Fault::kNoHits).empty());
  CHECK(hits_with(Fault::kInventedHits).size() > honest.size());
  const std::vector<Hit> wrong = hits_with(Fault::kWrongHits);
  REQUIRE(wrong.size() == honest.size());
  CHECK(wrong.at(0).top_bits != test_line().exact_top_bits(wrong.at(0).nonce));
}

}  // namespace quarry::test
