// A miner on a fake machine, with a config file and a data folder of its own.
#pragma once

#include "tests/plugin/fake_machine.hpp"
#include "tests/plugin/host.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {

using namespace std::chrono_literals;
using enum EngineKind;

/// Add cards to the machine, then start(). Waits that time out fail the test, and show the log.
class Rig {
 public:
  ~Rig() { machine->heal(); }

  /// `keys` go into the `mining` section, after `"enabled": true`.
  void start(const std::string& keys = "") {
    save(keys);
    launch();
  }
  /// With whatever the config file holds.
  void launch() { miner.emplace(inbox.options(config, folder.path() / "data"), machine->environment()); }
  void save(const std::string& keys) const { save_config(config, R"("enabled": true, )" + keys); }

  void post(u64 id, const Difficulty& difficulty = unsolvable()) {
    miner->set_template({id, id, pre_hash_of(id), difficulty});
  }

  Snapshot status() { return miner->snapshot(); }
  DeviceStatus device(std::size_t number = 0) { return status().devices.at(number); }

  void await(const std::function<bool()>& condition) const {
    const bool met = eventually(condition);
    INFO(inbox.log());
    REQUIRE(met);
  }
  void await(DeviceState state, std::size_t number = 0) {
    await([&] {
      const Snapshot snapshot = status();
      return number < snapshot.devices.size() && snapshot.devices[number].state == state;
    });
  }
  void await_log(const std::string& part) const {
    await([&] { return inbox.log().find(part) != std::string::npos; });
  }
  void await_launches(const FakeCard& card, u64 more = 3) const {
    await([&, goal = card.launches + more] { return card.launches >= goal; });
  }
  /// At least one whole turn of the supervisor.
  void await_ticks(u64 ticks = 1) const {
    await([&, goal = machine->clock_readings + 2 * ticks + 2] { return machine->clock_readings >= goal; });
  }

  /// The next seal, which must be valid.
  Find await_seal() {
    const std::optional<Find> find = inbox.take_seal(Clock::now() + 1min);
    INFO(inbox.log());
    REQUIRE(find);
    REQUIRE(is_valid(*find));
    return *find;
  }

  /// Moves the policy clock on a second at a time. The `busy` cards get to work in each, however loaded this machine
  /// is, so that the watchdog has no cause to suspect them.
  void pass(std::chrono::seconds time, const std::vector<const FakeCard*>& busy = {}) const {
    for (; time > 0s; time -= 1s) {
      machine->skip(1s);
      await_ticks();
      for (const FakeCard* card : busy) await_launches(*card, 1);
    }
  }

  std::shared_ptr<FakeMachine> machine = std::make_shared<FakeMachine>();
  TemporaryFolder folder;
  std::filesystem::path config = folder.path() / "node.json";
  Inbox inbox;
  std::optional<Miner> miner;
};

}  // namespace quarry::test
