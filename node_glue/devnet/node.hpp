// What a node does to its miner, as a state machine: seals and the time go in, events come out.
//
// Rivals and pauses are drawn once a round, a round being the mining of one block of ours. They so depend on the seed
// alone, and not on the miner's speed or luck.
#pragma once

#include <random>
#include <variant>

#include "node_glue/devnet/chain.hpp"

namespace quarry::devnet {

/// Real time; a point in it is counted from the node's start.
using Seconds = std::chrono::duration<double>;

struct Scenario {
  u64 seed = 0;
  Seconds block_time{1};  ///< The chain's clock runs so fast that its 12 s pass in this time.
  std::optional<Seconds> rebuild_every;
  double rival_chance = 0;  ///< That a rival's block takes the place of one of ours.
  double sync_chance = 0;   ///< That a round opens with a sync.
  double alone_chance = 0;  ///< That a round opens with the loss of all peers.
  Seconds pause_length{1};
};

struct NewTemplate {
  enum class Cause { kBlock, kRebuild, kResume };
  host::Template block;
  Cause cause{};
  bool operator==(const NewTemplate&) const = default;
};

struct Mined {
  host::Template block;
  Seal seal{};
  bool operator==(const Mined&) const = default;
};

struct Refused {
  enum class Cause { kStale, kInvalid };
  Seal seal{};
  Cause cause{};
  bool operator==(const Refused&) const = default;
};

struct RivalBlock {
  u64 height = 0;
  bool operator==(const RivalBlock&) const = default;
};

using Event = std::variant<NewTemplate, host::Pause, Mined, Refused, RivalBlock, host::Outcome>;
using Events = std::vector<Event>;

/// Each call returns what happened in it, in order. `now` never goes back.
class Node {
 public:
  /// `last_id` is the last template id that the miner has been given.
  Node(const ChainRules& rules, const Scenario& scenario, u64 last_id = 0);

  /// Opens a round, which lasts until a seal is taken. Call it at the start, and then after each Mined event.
  Events open_round(Seconds now);

  /// Checks a seal by the exact hash, and imports its block.
  Events submit(u64 template_id, const Seal& seal, Seconds now);

  /// Does what has come due.
  Events advance(Seconds now);

  /// When advance() next has something to do.
  std::optional<Seconds> due() const { return due_; }
  Header best() const { return chain_.best(); }

 private:
  struct Work {
    host::Template block;
    Header parent;
    Timestamp timestamp;
  };

  bool happens(double chance);
  Timestamp timestamp_after(const Header& parent, Seconds now) const;
  void build(NewTemplate::Cause cause, Seconds now);
  void pause(Seconds now);
  void import(const Header& parent, const host::BlockHash& hash, Timestamp timestamp, const std::optional<Seal>& seal);
  Header import_rival(const Header& parent, Seconds now);

  Scenario scenario_;
  Chain chain_;
  std::mt19937_64 random_;
  u64 last_id_;
  u64 builds_ = 0;  ///< In this round.
  u64 rivals_ = 0;
  std::optional<Work> work_;
  std::vector<host::Pause> pauses_;  ///< The last is in force, and the others follow it.
  std::optional<Seconds> due_;
  Events events_;
};

}  // namespace quarry::devnet
