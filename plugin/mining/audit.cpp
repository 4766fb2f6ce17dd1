#include "plugin/mining/audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace quarry {
namespace {

/// A rare share would stand for a huge amount of work, and make the verified rate jump.
constexpr double kLeastSharesPerBatch = 0.25;
/// A batch that expects this many seals holds none with a chance of 4e-11.
constexpr double kEnoughSeals = 24;
constexpr double kMostSharesPerBatch = kMaxHits / 4.0;

u64 threshold_for_chance(double chance) {
  return chance >= 1 ? std::numeric_limits<u64>::max() : static_cast<u64>(chance * 0x1p64);
}

}  // namespace

u64 filter_threshold(const Hash& target, u32 count, Duration interval) {
  const double shares = std::clamp(kSharesPerSecond * in_seconds(interval), kLeastSharesPerBatch, kMostSharesPerBatch);
  const u64 for_seals = std::min(top_bits(target), threshold_for_chance(kEnoughSeals / count));
  return std::max(for_seals, threshold_for_chance(shares / count));
}

ShareCount check_hits(const Batch& batch, BatchResult& result, const PreHash& pre_hash, const Hash& target,
                      const std::function<void(const Seal&, const Hash&)>& on_seal) {
  std::ranges::sort(result.hits, {}, [](const Hit& hit) { return std::tuple(hit.top_bits, hit.nonce); });

  ShareCount shares{.expected = result.searched * hit_chance(batch.threshold)};
  bool sealed = false;
  const Hit* previous = nullptr;
  for (const Hit& hit : result.hits) {
    const bool repeated = previous != nullptr && hit == *previous;
    previous = &hit;
    if (repeated || hit.nonce < batch.first || hit.nonce - batch.first >= batch.count) {
      ++shares.wrong;
      continue;
    }
    const u64 exact = batch.line.exact_top_bits(hit.nonce);
    ++(exact == hit.top_bits && exact <= batch.threshold ? shares.right : shares.wrong);
    if (sealed || exact > top_bits(target)) continue;

    const Seal seal = batch.line.seal(hit.nonce);
    const Hash hash = pow_hash(pre_hash, seal);
    sealed = wins(seal, hash, target);
    if (sealed) on_seal(seal, hash);
  }
  return shares;
}

std::optional<std::string> HealthJudge::weigh(const ShareCount& batch) {
  window_.expected += batch.expected;
  window_.right += batch.right;
  window_.wrong += batch.wrong;
  if (window_.wrong > kMostWrong) {
    return fmt::format("{} of its last {} results were wrong", window_.wrong, window_.wrong + window_.right);
  }
  if (window_.expected < kWindow) return std::nullopt;

  const ShareCount window = std::exchange(window_, {});
  if (window.right >= kLeastRightFraction * window.expected) return std::nullopt;
  return fmt::format("it found {} shares in work that holds about {:.0f}", window.right, window.expected);
}

}  // namespace quarry
