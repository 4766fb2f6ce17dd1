// The `parity` tool: the mining kernels against the exact hash.
#include <algorithm>
#include <limits>
#include <list>

#include "plugin/mining/audit.hpp"
#include "plugin/mining/lines.hpp"
#include "plugin/mining/pacing.hpp"
#include "plugin/mining/tuner.hpp"
#include "plugin/tools/session.hpp"

namespace quarry {
namespace {

/// Nonces are taken a stretch at a time, each on a line of its own. One exact pass serves every variant.
constexpr u32 kStretchLength = 1 << 20;
/// The second pass lets one nonce in 1,024 through.
constexpr u64 kThreshold = (u64{1} << 54) - 1;
constexpr u64 kNoncesPerAllowedMiss = 100'000;

struct Stretch {
  PreHash pre_hash;
  NonceLine line;
  u32 first;
  std::vector<u64> exact;

  u32 end() const { return first + static_cast<u32>(exact.size()); }
  u64 exact_at(u32 nonce) const { return exact[nonce - first]; }
};

struct Run {
  const Placement* placement;
  Variant variant;
  u64 misses = 0;
  u64 expected_hits = 0;
  u64 missed_hits = 0;
  u64 false_hits = 0;
  u64 bad_seals = 0;

  bool passed(u64 count) const {
    // Misses are a share of what there was to find. Among a few hits, one may be the nonce that the first pass allowed.
    const u64 allowed = count / kNoncesPerAllowedMiss;
    const u64 allowed_hits = std::min(misses, 2 + expected_hits / kNoncesPerAllowedMiss);
    return misses <= allowed && missed_hits <= allowed_hits && false_hits <= allowed_hits && bad_seals == 0;
  }
};

/// Stretches lie in turn at the start of a line, at its end and in its middle.
Stretch make_stretch(u64 number, u32 length, u32 threads) {
  const std::array<u32, 3> starts = {0, kLineLength - length, (kLineLength - length) / 2};
  PreHash pre_hash{};
  std::ranges::copy(random_prefix(), pre_hash.begin());
  Stretch stretch{pre_hash, {pre_hash, random_prefix()}, starts.at(number % starts.size()), std::vector<u64>(length)};

  std::atomic<u32> next = 0;
  const auto hash_blocks = [&] {
    for (u32 block = 0; (block = next.fetch_add(kMaxHits)) < length;) {
      for (u32 i = block; i < std::min(block + kMaxHits, length); ++i) {
        stretch.exact[i] = stretch.line.exact_top_bits(stretch.first + i);
      }
    }
  };
  std::list<Thread> helpers;
  try {
    while (helpers.size() + 1 < std::min(threads, length / kMaxHits))
      helpers.emplace_back("quarry-parity", hash_blocks);
  } catch (const std::exception&) {  // Fewer threads only take longer.
  }
  hash_blocks();
  for (Thread& helper : helpers) helper.join();
  return stretch;
}

/// How many different nonces of the batch were reported with their exact bits.
u32 count_right(const Stretch& stretch, const Batch& batch, std::vector<Hit> hits) {
  std::erase_if(hits, [&](const Hit& hit) {
    return hit.nonce < batch.first || hit.nonce - batch.first >= batch.count || hit.top_bits > batch.threshold ||
           hit.top_bits != stretch.exact_at(hit.nonce);
  });
  std::ranges::sort(hits, {}, &Hit::nonce);
  return static_cast<u32>(std::unique(hits.begin(), hits.end()) - hits.begin());
}

void compare_every_nonce(Device& device, const Stretch& stretch, Run& run) {
  for (u32 first = stretch.first; first < stretch.end(); first += kMaxHits) {
    const Batch batch{stretch.line, first, std::min(kMaxHits, stretch.end() - first), std::numeric_limits<u64>::max()};
    const std::size_t slot = first / kMaxHits % Device::kSlots;
    device.submit(slot, batch);
    run.misses += batch.count - count_right(stretch, batch, device.wait(slot).hits);
  }
}

/// Each hit takes the miner's own path to a seal, which is then held to the chain's rule from its bytes alone.
u64 count_bad_seals(const Stretch& stretch, const Batch& batch, const std::vector<Hit>& hits) {
  const Hash target = Difficulty(1024).target();
  u64 bad = 0;
  for (const Hit& hit : hits) {
    BatchResult alone{.hits = {hit}};
    check_hits(batch, alone, stretch.pre_hash, target, [&](const Seal& seal, const Hash&) {
      const Hash hash = pow_hash(stretch.pre_hash, seal);
      if (!wins(seal, hash, target) || top_bits(hash) != stretch.exact_at(hit.nonce)) ++bad;
    });
  }
  return bad;
}

void search_as_in_mining(Device& device, const Stretch& stretch, Run& run) {
  BatchSizer sizer(device.grid(), device.batch_time());
  for (u32 first = stretch.first; first < stretch.end();) {
    const Batch batch{stretch.line, first, std::min(sizer.near(kStretchLength), stretch.end() - first), kThreshold};
    device.submit(0, batch);
    const BatchResult result = device.wait(0);
    sizer.observe(batch.count, result.busy);

    const u64 expected = std::ranges::count_if(std::span(stretch.exact).subspan(first - stretch.first, batch.count),
                                               [](u64 bits) { return bits <= kThreshold; });
    const u32 right = count_right(stretch, batch, result.hits);
    run.expected_hits += expected;
    run.missed_hits += expected - right;
    run.false_hits += result.hits.size() - right;
    run.bad_seals += count_bad_seals(stretch, batch, result.hits);
    first += batch.count;
  }
}

void write_run(JsonWriter& json, const Run& run, u64 count) {
  json.object([&] {
    write_identity(json, *run.placement);
    json.field("kernel", run.variant.kernel);
    json.field("shape", run.variant.shape);
    json.field("count", count);
    json.field("misses", run.misses);
    json.field("expected_hits", run.expected_hits);
    json.field("missed_hits", run.missed_hits);
    json.field("false_hits", run.false_hits);
    json.field("bad_seals", run.bad_seals);
    json.field("passed", run.passed(count));
  });
}

}  // namespace

void check_parity(const ToolSession& session, u64 count) {
  const std::vector<Placement> placements = session.placements();
  std::map<const Placement*, std::unique_ptr<Device>> devices;
  std::vector<Run> runs;
  for (const Placement& placement : placements) {
    const DeviceInfo& route = placement.routes.front();
    devices[&placement] = session.environment.engines.at(route.engine)->open(route);
    for (const Variant& variant : route.variants) runs.push_back({&placement, variant});
  }

  for (u64 done = 0, number = 0; done < count; ++number) {
    session.progress("the exact hash", done, count);
    const auto length = static_cast<u32>(std::min<u64>(kStretchLength, count - done));
    const Stretch stretch = make_stretch(number, length, session.environment.cpus);
    for (Run& run : runs) {
      session.progress(fmt::format("{}: {}", run.placement->routes.front().name, to_string(run.variant)), done, count);
      Device& device = *devices.at(run.placement);
      device.select(run.variant);
      compare_every_nonce(device, stretch, run);
      search_as_in_mining(device, stretch, run);
    }
    done += length;
  }

  session.result("parity", [&](JsonWriter& json) {
    json.field("passed", std::ranges::all_of(runs, [&](const Run& run) { return run.passed(count); }));
    json.key("runs").array([&] {
      for (const Run& run : runs) write_run(json, run, count);
    });
  });
}

}  // namespace quarry
