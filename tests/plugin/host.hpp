// A node's side of a miner, for tests and the soak.
#pragma once

#include <condition_variable>

#include "plugin/miner.hpp"

namespace quarry::test {

/// Polls until `condition` holds, for up to a minute, and gives whether it did.
bool eventually(const std::function<bool()>& condition);

/// 2^512 - 1.
Difficulty unsolvable();
/// A different one for each number.
PreHash pre_hash_of(u64 number);
/// The chain's own verdict on a delivered seal.
bool is_valid(const Find& find);

/// Saves a config whose `mining` section holds `keys`, by rename as editors do.
void save_config(const std::filesystem::path& file, std::string_view keys);

/// Collects what the callbacks bring.
class Inbox {
 public:
  HostOptions options(const std::filesystem::path& config, const std::filesystem::path& data_folder);

  /// The oldest seal that has not been taken, if there is one by the deadline.
  std::optional<Find> take_seal(Instant deadline);
  /// The latest 64 KiB or so, a line each, such as "warning: text".
  std::string log() const;

  /// Runs in the seal callback, once the seal has been collected. Set it before the miner is made.
  std::function<void(const Find&)> on_seal;

 private:
  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Find> seals_;
  std::string log_;
};

}  // namespace quarry::test
