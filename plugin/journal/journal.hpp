// Every seal and what became of it: counted in memory, and kept as JSON lines in the data folder.
#pragma once

#include <filesystem>
#include <memory>

#include "plugin/journal/block.hpp"
#include "plugin/support/time.hpp"

namespace quarry {

/// Any thread may make any call. None waits for the disk: a thread of the journal's own reads and writes the file, and
/// a failure there only shows as BlockSummary::fault. Memory is bounded however many blocks there are.
class Journal {
 public:
  /// Keeps `blocks.jsonl` in `folder`, which is made if missing. With an empty path it only counts, and has no thread.
  explicit Journal(const std::filesystem::path& folder);
  /// Writes what is still queued, but gives the disk only half a second.
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  /// Notes a seal. It takes microseconds, and must come before any report() of that seal. A host may report from within
  /// its callback, so call this between queueing the seal for the host and running that callback.
  void found(const Block& block);

  /// Notes what became of a seal of this run or an earlier one. One that it does not know, or that is already final or
  /// orphaned, is ignored.
  void report(const Outcome& outcome);

  BlockSummary summary(Instant now = Clock::now()) const;

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace quarry
