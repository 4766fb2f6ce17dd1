// All of a miner's devices.
#pragma once

#include "plugin/supervisor/crew.hpp"

namespace quarry {

/// Keeps a crew for every device that has ever been placed, so that no count is lost to a reload. Not synchronised.
class Fleet {
 public:
  explicit Fleet(Commons commons) : commons_(std::move(commons)) {}

  const Commons& commons() const { return commons_; }

  /// Crews whose placement is unchanged work on undisturbed. The others start or stop at the next tick.
  void apply(const Settings& settings, const Plan& plan);
  void tick(Instant now);
  /// Stops every crew, and gives up on any thread that has not ended by the deadline.
  void disband(Instant deadline);

  u64 hashes() const;
  /// Fills in the devices, the totals and the state.
  void describe(Snapshot& snapshot) const;

 private:
  Commons commons_;
  std::list<Crew> crews_;
};

}  // namespace quarry
