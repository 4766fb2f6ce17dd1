#include <cstdlib>
#include <map>
#include <thread>

#include "kernels/cpu/hash.hpp"
#include "tests/cpu/lanes.hpp"
#include "tests/cpu/searching.hpp"
#include "tests/support/edges.hpp"

namespace quarry::test {
namespace {

/// A factor within the contract of times_plus, as near to `word` as it allows.
u64 as_factor(u64 word) {
  return std::min(word >> 32, cpu::kMaxFactorHalf) << 32 | std::min(word & kEpsilon, cpu::kMaxFactorHalf);
}

void check_case(const LaneCases& cases, u32 i) {
  const auto modulo = [](u128 x) { return static_cast<u64>(x % kModulus); };
  const u128 a = cases.a[i], b = cases.b[i];
  const std::array<u64, 5> expected = {modulo(a * b), modulo(a * a), modulo(a + b),
                                       modulo(a + (cpu::kMaxTerms - 1) * b),
                                       modulo(a * cases.factor + cpu::kMaxTerms * b)};
  const std::array<u64, 5> found = {modulo(cases.product[i]), modulo(cases.square[i]), modulo(cases.pair[i]),
                                    modulo(cases.longest[i]), modulo(cases.times_plus[i])};
  CAPTURE(cases.a[i], cases.b[i], cases.factor);
  REQUIRE(found == expected);
}

std::unique_ptr<Device> open_processor(const Variant& variant) {
  const auto engine = make_cpu_engine();
  auto device = engine->open(engine->devices().at(0));
  device->select(variant);
  return device;
}

DeviceInfo processor() { return make_cpu_engine()->devices().at(0); }

}  // namespace

TEST_CASE("lane arithmetic is exact at every carry edge") {
  const std::map<std::string_view, void (*)(LaneCases&)> evaluators = {
      {"cpu-scalar", evaluate_scalar}, {"cpu-avx2", evaluate_avx2}, {"cpu-avx512", evaluate_avx512}};
  const std::vector<u64> words = edge_words(32);
  for (const cpu::Kernel& kernel : cpu::supported_kernels()) {
    INFO(kernel.id);
    for (const u64 b : words) {
      for (std::size_t at = 0; at < words.size(); at += LaneCases::kCases) {
        for (const u64 factor : {as_factor(b), as_factor(~b)}) {
          LaneCases cases{.factor = factor};
          std::copy_n(&words.at(at), LaneCases::kCases, cases.a);
          std::fill_n(cases.b, LaneCases::kCases, b);
          evaluators.at(kernel.id)(cases);
          for (u32 i = 0; i < LaneCases::kCases; ++i) check_case(cases, i);
        }
      }
    }
  }
}

TEST_CASE("every CPU kernel searches as the exact hash does") {
  for (const Variant& variant : processor().variants) {
    INFO(variant.kernel);
    check_searching(*open_processor(variant));
  }
}

TEST_CASE("a new epoch from another thread ends a running batch, with what it found so far") {
  const auto device = open_processor(processor().variants.front());
  Batch batch{line_number(3), 0, kLineLength, kEveryNonce >> 8};
  device->submit(0, batch);
  const std::jthread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    device->set_epoch(1);
  });
  const BatchResult cut = device->wait(0);
  REQUIRE(cut.searched < kLineLength);
  device->set_epoch(0);
  batch.count = cut.searched;
  CHECK(search(*device, batch).hits == cut.hits);
}

namespace {
thread_local u32 yields = 0;
}

// The linker sends the engine's calls of sched_yield here.
extern "C" int __wrap_sched_yield() {
  ++yields;
  return 0;
}

TEST_CASE("a batch offers its core to other threads every 128 nonces") {
  const auto device = open_processor(processor().variants.front());
  yields = 0;
  CHECK(search(*device, {line_number(3), 0, 1280, 0}).searched == 1280);
  CHECK(yields == 10);
}

TEST_CASE("a kernel that the processor lacks is refused by name") {
  CHECK_THROWS_WITH(open_processor({"cpu-neon", ""}), has("cannot run the kernel cpu-neon"));
}

// CTest runs this under emulators of older processors, and says what each should offer.
TEST_CASE("the kernels on offer are those that the processor can run", "[emulated]") {
  const DeviceInfo info = processor();
  CHECK(info.device_class == DeviceClass::kProcessor);
  CHECK_FALSE(info.name.empty());
  std::string offered;
  for (const Variant& variant : info.variants) {
    offered += (offered.empty() ? "" : ",") + variant.kernel;
    const Batch batch{line_number(4), 0, 40, kEveryNonce};
    check_result(batch, search(*open_processor(variant), batch));
  }
  CHECK(offered.ends_with("cpu-scalar"));
  if (const char* expected = std::getenv("QUARRY_EXPECTED_KERNELS")) CHECK(offered == expected);
}

}  // namespace quarry::test
