// The shaders on real drivers: on lavapipe if QUARRY_TEST_ON_LAVAPIPE is set, and else on the cards of this machine.
#include <cstdlib>
#include <functional>

#include "kernels/vulkan/schedule.hpp"
#include "plugin/engines/vulkan/runner.hpp"
#include "tests/cpu/searching.hpp"
#include "tests/support/edges.hpp"

namespace quarry::embedded {
std::span<const std::byte> arithmetic_u32();
std::span<const std::byte> arithmetic_u64();
}  // namespace quarry::embedded

namespace quarry::test {
namespace {

using namespace quarry::vulkan;

bool on_lavapipe() { return std::getenv("QUARRY_TEST_ON_LAVAPIPE") != nullptr; }

void for_each_adapter(const std::function<void(const std::shared_ptr<const Instance>&, const Adapter&)>& check) {
  std::shared_ptr<const Instance> instance;
  try {
    instance = std::make_shared<const Instance>();
  } catch (const EngineError& error) {
    if (on_lavapipe()) throw;
    return skip(error.what());
  }
  std::vector<Adapter> adapters = list_adapters(*instance);
  std::erase_if(adapters, [](const Adapter& each) {
    return each.info.variants.empty() || (each.info.device_class == DeviceClass::kSoftware) != on_lavapipe();
  });
  if (on_lavapipe()) {
    REQUIRE(adapters.size() == 1);
    REQUIRE(adapters[0].has_int64);
    REQUIRE_THAT(read_file("/proc/self/maps"), has("libVkLayer_khronos_validation"));
  }
  if (adapters.empty()) skip("no card that Vulkan can drive");
  for (const Adapter& adapter : adapters) {
    INFO(adapter.info.name << " under " << adapter.info.driver);
    check(instance, adapter);
  }
}

/// A function of arithmetic.comp, and its answer in native integers.
struct Function {
  std::string name;
  bool in_field;  ///< Else modulo 2^64.
  std::function<u128(u128 a, u128 b)> answer;
};

/// In the shader's order.
std::vector<Function> functions() {
  std::vector<Function> all = {
      {"add", false, [](u128 a, u128 b) { return a + b; }},
      {"subtract", false, [](u128 a, u128 b) { return a - b; }},
      {"product", false, [](u128 a, u128 b) { return (a & kEpsilon) * (b >> 32); }},
      {"canonical", false, [](u128 a, u128) { return a % kModulus; }},
      {"multiply", true, [](u128 a, u128 b) { return a * b; }},
      {"square", true, [](u128 a, u128) { return a * a; }},
      {"reduce", true, [](u128 a, u128 b) { return a + 30 * b; }},
  };
  for (const Felt entry : kDiagonal) {
    all.push_back({"scale_add by " + std::to_string(entry.value()), true,
                   [entry, excess = Factor(entry).excess()](u128 a, u128 b) {
                     return a * entry.value() + excess.value() + (kWidth + 1) * b;
                   }});
  }
  return all;
}

/// Whether a half of `x` is within 64 of wrapping.
bool near_a_wrap(u64 x) { return static_cast<u32>(x + 64) < 128 || static_cast<u32>((x >> 32) + 64) < 128; }

/// Whether `found` is right, or wrong as field.glsl allows: near a wrap, and by a carry out of either half or both.
bool acceptable(const Function& function, u128 a, u128 b, u64 found) {
  const u128 answer = function.answer(a, b);
  if (!function.in_field) return found == static_cast<u64>(answer);
  const Felt error = Felt(found) - static_cast<u64>(answer % kModulus);
  if (error == 0) return true;
  // scale_add may reduce its addend first, and so drop two carries of a kind.
  const bool addend_near =
      function.name.starts_with("scale_add") && near_a_wrap(static_cast<u64>((kWidth + 1) * b % kModulus));
  if (!near_a_wrap(found) && !addend_near && answer >> 96 < kEpsilon - 64) return false;
  for (u64 lower = 0; lower <= 2; ++lower) {
    for (const Felt upper : {Felt(0), Felt(1), Felt(2), -Felt(1), -Felt(2)}) {
      if (error == Felt(lower << 32) + upper * kEpsilon) return true;
    }
  }
  return false;
}

void check_function(Runner& runner, VkPipeline pipeline, const Function& function, u64 number,
                    const std::vector<u64>& words) {
  for (u32 first = 0; first < words.size() * words.size(); first += kMaxHits) {
    runner.submit(0, pipeline, {.threshold = number, .first = first, .count = kMaxHits});
    const Report& report = runner.wait(0).report;
    for (u32 i = 0; i < kMaxHits; ++i) {
      const u64 a = words[(first + i) / words.size()], b = words[(first + i) % words.size()];
      const u64 found = report.hits[i].top_bits;
      if (report.hits[i].nonce == first + i && acceptable(function, a, b, found)) continue;
      FAIL(function.name << std::hex << " of " << a << " and " << b << " gave " << found);
    }
  }
  SUCCEED(function.name);
}

}  // namespace

TEST_CASE("the shaders' arithmetic agrees with native integers at every carry edge") {
  const std::vector<u64> words = edge_words(64);
  std::vector<Schedule::Constant> table(words.size());
  std::ranges::transform(words, table.begin(), [](u64 word) { return Schedule::Constant{word}; });
  for_each_adapter([&](const auto& instance, Adapter adapter) {
    adapter.largest_dispatch = std::max(adapter.largest_dispatch, kMaxHits);
    Runner runner(instance, adapter, std::as_bytes(std::span(table)));
    for (const bool int64 : {false, true}) {
      if (int64 && !adapter.has_int64) continue;
      CAPTURE(int64);
      VkPipeline pipeline = runner.compile(int64 ? embedded::arithmetic_u64() : embedded::arithmetic_u32());
      for (u64 number = 0; const Function& function : functions()) {
        check_function(runner, pipeline, function, number++, words);
      }
    }
  });
}

TEST_CASE("both variants search as the exact hash does") {
  for_each_adapter([](const auto&, const Adapter& adapter) {
    const auto device = make_vulkan_engine()->open(adapter.info);
    for (const Variant& variant : adapter.info.variants) {
      INFO(variant.kernel);
      device->select(variant);
      check_searching(*device);

      // Across the seam between two dispatches, each nonce is hashed once.
      const Batch seam{line_number(5), 11, adapter.largest_dispatch + 200,
                       kEveryNonce / adapter.largest_dispatch * 500};
      CHECK(search(*device, {seam.line, seam.first, seam.count, kEveryNonce}).found == seam.count);
      const BatchResult result = search(*device, seam);
      CHECK(result.found > 400);
      CHECK(std::ranges::count_if(result.hits,
                                  [&](Hit hit) { return hit.top_bits != seam.line.exact_top_bits(hit.nonce); }) == 0);
    }
  });
}

}  // namespace quarry::test
