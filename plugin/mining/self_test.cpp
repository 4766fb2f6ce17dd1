#include "plugin/mining/self_test.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace quarry {
namespace {

constexpr u32 kEndLength = 128;
/// The lowest hash among 300,000 nonces of the test line.
constexpr Hit kNeedle = {100'231'151, 0x0000'12de'3bda'a6a1};

NonceLine test_line() {
  PreHash pre_hash{};
  SealPrefix prefix{};
  pre_hash.fill(0x51);
  prefix.fill(0xa7);
  return {pre_hash, prefix};
}

/// Whether the whole batch was searched, and all that it reports is true.
std::optional<std::string> check_reported(const Batch& batch, BatchResult& result) {
  if (result.searched != batch.count) return fmt::format("it searched {} of {} nonces", result.searched, batch.count);
  if (result.found != result.hits.size()) {
    return fmt::format("it counted {} hits and returned {}", result.found, result.hits.size());
  }
  std::ranges::sort(result.hits, {}, &Hit::nonce);
  u32 least = batch.first;
  for (const Hit& hit : result.hits) {
    if (hit.nonce < least || hit.nonce >= batch.first + batch.count || hit.top_bits > batch.threshold) {
      return fmt::format("it reported nonce {}, which it should not have", hit.nonce);
    }
    if (const u64 exact = batch.line.exact_top_bits(hit.nonce); hit.top_bits != exact) {
      return fmt::format("nonce {} gave {:016x} in place of {:016x}", hit.nonce, hit.top_bits, exact);
    }
    least = hit.nonce + 1;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> self_test(Device& device) {
  constexpr u64 kEverything = std::numeric_limits<u64>::max();
  const NonceLine line = test_line();
  device.set_epoch(0);

  const std::array<Batch, Device::kSlots> ends = {Batch{line, 0, kEndLength, kEverything},
                                                  Batch{line, kLineLength - kEndLength, kEndLength, kEverything}};
  std::array<BatchResult, Device::kSlots> results;
  for (std::size_t slot = 0; slot < ends.size(); ++slot) device.submit(slot, ends[slot]);
  for (std::size_t slot = 0; slot < ends.size(); ++slot) results[slot] = device.wait(slot);
  for (std::size_t slot = 0; slot < ends.size(); ++slot) {
    if (auto fault = check_reported(ends[slot], results[slot])) return fault;
    if (results[slot].found != kEndLength)
      return fmt::format("it gave {} of {} hashes", results[slot].found, kEndLength);
  }

  // The needle is the first nonce past a whole grid, and lies exactly on the threshold.
  const u32 hay = std::min(device.grid(), kNeedle.nonce);
  const Batch haystack{line, kNeedle.nonce - hay, hay + 1, kNeedle.top_bits};
  device.submit(0, haystack);
  BatchResult result = device.wait(0);
  if (auto fault = check_reported(haystack, result)) return fault;
  if (result.hits.empty() || result.hits.back() != kNeedle) return "it missed a known hit";
  return std::nullopt;
}

}  // namespace quarry
