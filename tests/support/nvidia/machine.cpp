#include "tests/support/nvidia/machine.hpp"

namespace quarry::test::nvidia {
namespace {

std::shared_ptr<Boot> start(const Machine& machine) {
  return std::make_shared<Boot>(Boot{machine, std::vector<Counters>(machine.cards.size())});
}

}  // namespace

World& world() {
  static auto* const the_world = new World{.boot = start({})};
  return *the_world;
}

void install(const Machine& machine) {
  const Lock lock(world().mutex);
  world().boot->hung_init = false;
  for (Card& card : world().boot->cards) card.fault = Fault::kNone;
  world().boot = start(machine);
  world().changed.notify_all();
}

void set_fault(std::size_t card, Fault fault) {
  const Lock lock(world().mutex);
  world().boot->cards.at(card).fault = fault;
  world().changed.notify_all();
}

void set_sensors(std::size_t card, const SensorReading& sensors) {
  const Lock lock(world().mutex);
  world().boot->cards.at(card).sensors = sensors;
}

Counters counters(std::size_t card) {
  const Lock lock(world().mutex);
  return world().boot->counters.at(card);
}

std::size_t live_handles() {
  const Lock lock(world().mutex);
  return world().live_handles;
}

}  // namespace quarry::test::nvidia
