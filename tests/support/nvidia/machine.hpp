// The state that the two stand-in libraries and their controls share.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "tests/support/nvidia/stand_in.hpp"

#pragma GCC visibility push(default)
namespace quarry::test::nvidia {

using Lock = std::unique_lock<std::mutex>;

/// One installed machine. Contexts keep theirs alive after the next is installed.
struct Boot : Machine {
  std::vector<Counters> counters;
  bool trapped = false;
};

struct World {
  std::mutex mutex;  ///< Guards everything in both libraries.
  std::condition_variable changed;
  std::shared_ptr<Boot> boot;
  std::size_t live_handles = 0;
};

/// Never destroyed: a thread that was abandoned in a hung call may use it while the process exits.
World& world();

}  // namespace quarry::test::nvidia
#pragma GCC visibility pop
