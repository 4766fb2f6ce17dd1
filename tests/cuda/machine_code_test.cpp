// The fatbin's machine code, for every architecture, interpreted on the CPU and held to the exact hash.
#include <functional>

#include "kernels/cuda/catalog.hpp"
#include "kernels/cuda/launch.hpp"
#include "tests/cuda/cards.hpp"
#include "tests/cuda/sass/interpreter.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

using Run = std::function<BatchResult(const Batch&)>;

template <class T>
std::span<std::byte> bytes_of(T& object) {
  return std::as_writable_bytes(std::span(&object, 1));
}

/// The card is in epoch 0.
BatchResult run_block(const sass::Function& function, const cuda::Kernel& kernel, const Batch& batch) {
  std::vector<std::byte> table = kernel.table != nullptr ? kernel.table() : std::vector<std::byte>();
  cuda::Scratch scratch{};
  cuda::Report report{};
  u32 epoch = 0;
  cuda::Launch launch{.threshold = batch.threshold,
                      .seal_below = batch.seal_below,
                      .first = batch.first,
                      .count = batch.count,
                      .epoch = batch.epoch,
                      .current_epoch = &epoch,
                      .table = table.data(),
                      .scratch = &scratch,
                      .report = &report};
  set_line(launch, batch.line);
  sass::interpret(function, {kernel.threads,
                             kernel.shared_bytes,
                             bytes_of(launch),
                             {table, bytes_of(scratch), bytes_of(report), bytes_of(epoch)}});
  CHECK(std::ranges::all_of(bytes_of(scratch), [](std::byte each) { return each == std::byte{}; }));
  return {report.searched, report.found, {report.hits, report.hits + std::min(report.found, kMaxHits)}};
}

void for_each_kernel(const std::function<void(const Run&)>& check) {
  static const std::vector<sass::Function> functions = [] {
    const std::span<const std::byte> fatbin = embedded::cuda_fatbin();
    return sass::disassemble(
        TemporaryFolder().write("fatbin", {reinterpret_cast<const char*>(fatbin.data()), fatbin.size()}));
  }();
  REQUIRE_FALSE(functions.empty());
  for (const sass::Function& function : functions) {
    INFO(function.symbol << " for sm_" << function.architecture);
    const std::vector<cuda::Kernel> kernels = cuda::kernels_for(function.architecture);
    const auto kernel = std::ranges::find(kernels, function.symbol, &cuda::Kernel::symbol);
    REQUIRE(kernel != kernels.end());
    try {
      check([&](const Batch& batch) { return run_block(function, *kernel, batch); });
    } catch (const sass::NotModelled& error) {
      // Another compiler than the one that set-up brings may choose other instructions.
      if (QUARRY_SET_UP_NVCC) throw;
      return skip(error.what());
    }
  }
}

void check_hits(const Batch& batch, BatchResult result) {
  std::vector<Hit> exact;
  for (u32 nonce = batch.first; nonce < batch.first + result.searched; ++nonce) {
    if (const u64 top = batch.line.exact_top_bits(nonce); top <= batch.threshold) exact.push_back({nonce, top});
  }
  std::ranges::sort(result.hits, {}, &Hit::nonce);
  CHECK(result.found == exact.size());
  CHECK(std::ranges::equal(result.hits, exact));
}

}  // namespace

TEST_CASE("every kernel's machine code gives the exact hash, up to the end of a line") {
  constexpr u32 kCount = 101;
  const Batch batch{test_line(), kLineLength - kCount, kCount, kEveryNonce};
  for_each_kernel([&](const Run& run) {
    const BatchResult result = run(batch);
    CHECK(result.searched == kCount);
    check_hits(batch, result);
  });
}

TEST_CASE("it filters, and stops for a seal or an old epoch") {
  const bool sealing = GENERATE(true, false);
  const Batch batch{.line = test_line(),
                    .count = kLineLength,
                    .threshold = kEveryNonce / 2,
                    .epoch = sealing ? 0U : 1U,
                    .seal_below = sealing ? kEveryNonce / 4 : 0};
  for_each_kernel([&](const Run& run) {
    const BatchResult result = run(batch);
    REQUIRE(result.searched > 0);
    REQUIRE(result.searched <= 1024);
    check_hits(batch, result);
  });
}

}  // namespace quarry::test
