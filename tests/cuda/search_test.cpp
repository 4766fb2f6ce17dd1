// Every kernel of every card against the exact hash, through the engine's interface.
#include <cuda.h>

#include <algorithm>
#include <functional>
#include <map>
#include <thread>

#include "plugin/engines/cuda/context.hpp"
#include "tests/cuda/cards.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

using namespace std::chrono_literals;

void for_each_variant(const std::function<void(Device&)>& check) {
  for (const DeviceInfo& card : cards_under_test()) {
    const auto device = make_cuda_engine()->open(card);
    for (const Variant& variant : card.variants) {
      INFO(card.name << ", " << variant.kernel << " " << variant.shape);
      device->select(variant);
      check(*device);
    }
  }
}

/// The exact hash is slow, and every variant asks for the same nonces: so each run of them is hashed once.
u64 exact_top_bits(u32 nonce) {
  constexpr u32 kRun = 64;
  static std::map<u32, std::array<u64, kRun>> runs;
  const auto [run, added] = runs.try_emplace(nonce / kRun);
  for (u32 i = 0; added && i < kRun; ++i) {
    run->second[i] = test_line().exact_top_bits(std::min(nonce / kRun * kRun + i, kLineLength - 1));
  }
  return run->second[nonce % kRun];
}

/// Hits are distinct, lie among the nonces searched, and have their true top bits. If they did not flood the slots,
/// they are all the hits there are. A kernel may drop a rare carry, but none of these fixed inputs has one.
void check_hits(const Batch& batch, BatchResult result) {
  CAPTURE(batch.first, batch.count, result.searched, result.found);
  std::vector<Hit> expected;
  for (u32 nonce = batch.first; nonce < batch.first + result.searched; ++nonce) {
    if (const u64 top = exact_top_bits(nonce); top <= batch.threshold) expected.push_back({nonce, top});
  }
  CHECK(result.found == expected.size());
  CHECK(result.hits.size() == std::min<std::size_t>(expected.size(), kMaxHits));

  const auto before = [](Hit a, Hit b) { return std::pair(a.nonce, a.top_bits) < std::pair(b.nonce, b.top_bits); };
  std::sort(result.hits.begin(), result.hits.end(), before);
  CHECK(std::includes(expected.begin(), expected.end(), result.hits.begin(), result.hits.end(), before));
}

void check_whole(const Batch& batch, const BatchResult& result) {
  REQUIRE(result.searched == batch.count);
  CHECK(result.busy > 0ns);
  check_hits(batch, result);
}

void check_batch(Device& device, const Batch& batch) { check_whole(batch, run_batch(device, batch)); }

}  // namespace

TEST_CASE("kernels match the exact hash at both ends of a line, for odd counts") {
  for_each_variant([](Device& device) {
    for (const u32 count : {1U, 31U, 33U, 1025U}) {
      check_batch(device, {test_line(), 0, count, kEveryNonce});
      check_batch(device, {test_line(), kLineLength - count, count, kEveryNonce});
    }
  });
}

TEST_CASE("a batch of more than a grid is searched once over") {
  for_each_variant([](Device& device) {
    const u32 count = 2 * device.grid() + 77;
    check_batch(device, {test_line(), 5, count, kEveryNonce / (count / 1000 + 2)});
  });
}

TEST_CASE("top bits equal to the threshold are a hit") {
  for_each_variant([](Device& device) {
    const u64 top = exact_top_bits(9);
    CHECK(run_batch(device, {test_line(), 9, 1, top}).found == 1);
    CHECK(run_batch(device, {test_line(), 9, 1, top - 1}).found == 0);
  });
}

TEST_CASE("a flood fills the result slots, is counted in full, and leaves the other slot alone") {
  for_each_variant([](Device& device) {
    const Batch flood{test_line(), 0, kMaxHits + 1001, kEveryNonce};
    const Batch small{test_line(), 100, 40, kEveryNonce};
    device.submit(1, small);
    device.submit(0, flood);
    check_whole(small, device.wait(1));
    check_whole(flood, device.wait(0));
    check_batch(device, small);
  });
}

TEST_CASE("two batches in flight keep their own lines and results") {
  const NonceLine other(PreHash{{9}}, SealPrefix{{8}});
  for_each_variant([&](Device& device) {
    for (u32 round = 0; round < 3; ++round) {
      const Batch batch{test_line(), 300 * round, 301, kEveryNonce / 2};
      device.submit(0, batch);
      device.submit(1, {other, round, 1, kEveryNonce});
      check_whole(batch, device.wait(0));
      CHECK(device.wait(1).hits == std::vector<Hit>{{round, other.exact_top_bits(round)}});
    }
  });
}

TEST_CASE("a new epoch cuts short the running batch and the queued one") {
  for_each_variant([](Device& device) {
    // Hits are rare enough to fit the slots, and each is checked; the rest of the range is too long to hash here.
    const Batch whole_line{test_line(), 0, kLineLength, kEveryNonce >> 16, 7};
    device.set_epoch(7);
    device.submit(0, whole_line);
    device.submit(1, whole_line);
    std::thread([&] {
      std::this_thread::sleep_for(2ms);
      device.set_epoch(0);
    }).join();
    const BatchResult running = device.wait(0);
    const BatchResult queued = device.wait(1);
    CHECK(std::min(running.searched, queued.searched) < kLineLength);
    for (const BatchResult& result : {running, queued}) {
      for (const Hit& hit : result.hits)
        CHECK((hit.nonce < result.searched && hit.top_bits == exact_top_bits(hit.nonce)));
    }

    // One that is stale from the start hashes at most what its blocks draw before they first look.
    const Batch stale{test_line(), 0, kLineLength, kEveryNonce >> 10, 7};
    const BatchResult cut = run_batch(device, stale);
    REQUIRE(cut.searched <= 16 * device.grid());
    check_hits(stale, cut);
    check_batch(device, {test_line(), 0, 100, kEveryNonce});
  });
}

TEST_CASE("a seal cuts its batch short, and a share does not") {
  for_each_variant([](Device& device) {
    constexpr u64 kFilter = kEveryNonce >> 10;
    const Batch sealing{.line = test_line(), .count = kLineLength, .threshold = kFilter, .seal_below = kFilter};
    const BatchResult cut = run_batch(device, sealing);
    REQUIRE(cut.searched <= 16 * device.grid() + (1U << 14));
    CHECK(cut.found > 0);
    check_hits(sealing, cut);

    const u32 count = 2 * device.grid() + 77;
    check_batch(device, {.line = test_line(), .count = count, .threshold = kFilter, .seal_below = 1});
  });
}

TEST_CASE("a host's own CUDA context stays current and usable") {
  for (const DeviceInfo& card : cards_under_test()) {
    const cuda::Driver driver;
    const auto current = [] {
      CUcontext context = nullptr;
      SharedLibrary("libcuda.so.1").require<decltype(&cuCtxGetCurrent)>("cuCtxGetCurrent")(&context);
      return context;
    };
    CHECK(current() == nullptr);
    cuda::Context hosts(driver, cuda::Card(driver, static_cast<int>(card.ordinal)));
    const cuda::Context::Current in_use(hosts);
    const CUcontext before = current();

    auto device = make_cuda_engine()->open(card);
    device->select(card.variants.front());
    device->submit(0, {test_line(), 0, 1, 0});
    CHECK(current() == before);
    device->wait(0);
    device->submit(1, {test_line(), 0, kLineLength, 0});
    device.reset();
    CHECK(current() == before);
    CHECK(hosts.upload(std::array<std::byte, 4>{}) != nullptr);
  }
}

}  // namespace quarry::test
