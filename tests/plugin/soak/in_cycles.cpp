// A driver keeps some of what its first uses take, so the count starts after a few cycles.
#include "tests/plugin/soak/soak.hpp"

namespace quarry::test {
namespace {

constexpr u64 kSettlingCycles = 10;
constexpr std::size_t kHeapAllowance = 1 << 20;

void mine_one_seal(u64 id, const std::string& overrides, const std::filesystem::path& folder) {
  Inbox inbox;
  HostOptions options = inbox.options(folder / "node.json", folder / "data");
  options.overrides = overrides;
  Miner miner(options, make_environment());
  miner.set_template({id, id, pre_hash_of(id), Difficulty(100)});
  const std::optional<Find> find = inbox.take_seal(Clock::now() + std::chrono::minutes(1));
  if (!find || !is_valid(*find)) throw std::runtime_error(fmt::format("cycle {} gave no seal:\n{}", id, inbox.log()));
  miner.report({find->seal, Fate::kFinal});
}

}  // namespace

bool soak_in_cycles(u64 cycles, const std::string& overrides, const std::filesystem::path& folder) {
  save_config(folder / "node.json", R"("enabled": true)");
  u64 id = 0;
  while (id < kSettlingCycles) mine_one_seal(++id, overrides, folder);
  const Footprint before;
  const Instant began = Clock::now();
  while (id < kSettlingCycles + cycles) mine_one_seal(++id, overrides, folder);
  fmt::print("{} cycles of {:.0f} ms\n", cycles, 1e3 * in_seconds(Clock::now() - began) / static_cast<double>(cycles));

  eventually([&] { return Footprint().threads <= before.threads; });
  const Footprint after;
  fmt::print("before and after: {} and {} threads, {} and {} descriptors\n", before.threads, after.threads,
             before.descriptors, after.descriptors);
  fmt::print("heap {:.2f} and {:.2f} MiB, resident {:.1f} and {:.1f} MiB\n", in_mebibytes(before.heap_bytes),
             in_mebibytes(after.heap_bytes), in_mebibytes(before.resident_bytes), in_mebibytes(after.resident_bytes));
  return after.threads <= before.threads && after.descriptors <= before.descriptors &&
         after.heap_bytes < before.heap_bytes + kHeapAllowance;
}

}  // namespace quarry::test
