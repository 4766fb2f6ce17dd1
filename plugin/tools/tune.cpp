// The `tune` tool: a real worker on a job that cannot be solved, so that it times just what mining would.
#include "plugin/mining/worker.hpp"
#include "plugin/tools/session.hpp"

namespace quarry {
namespace {

constexpr std::chrono::seconds kCloseTime{5};

struct Tuning {
  Placement placement;
  std::vector<Tuner::Score> scores;
  bool stored = false;
};

Job unsolvable_job() {
  std::array<u8, 64> most{};
  most.fill(0xff);
  return {.difficulty = Difficulty::from_big_endian(most)};
}

std::vector<Tuner::Score> run_contest(const ToolSession& session, const Placement& placement) {
  const DeviceInfo& route = placement.routes.front();
  const auto board = std::make_shared<JobBoard>();
  board->post(unsolvable_job());
  Worker worker({.engine = session.environment.engines.at(route.engine),
                 .device = route,
                 .label = placement.label,
                 .board = board,
                 .meter = std::make_shared<Meter>(),
                 .log = session.log},
                Pace{});
  const auto close = [&] {
    worker.stop();
    worker.thread().wait_until(Clock::now() + kCloseTime);
  };
  try {
    for (;;) {
      worker.thread().wait_until(Clock::now() + session.environment.tick / 5);
      const WorkerReport report = worker.report();
      if (!report.scores.empty()) {
        close();
        return report.scores;
      }
      const auto fault =
          report.fault || !placement.index ? report.fault : worker.check_pulse(session.environment.now());
      if (fault) throw EngineError(fmt::format("{} under {}: {}", placement.label, route.driver, fault->what));
      session.progress(route.name, report.turns_taken, Tuner::kRounds * route.variants.size());
    }
  } catch (...) {
    close();
    throw;
  }
}

bool store_winner(const ToolSession& session, const Tuning& tuning) {
  const auto timed = [](const Tuner::Score& score) { return score.rate && score.fault.empty(); };
  // The processor always mines with its widest kernel.
  if (!tuning.placement.index || session.options.data_folder.empty() || !std::ranges::all_of(tuning.scores, timed)) {
    return false;
  }
  const auto winner = std::ranges::find(tuning.scores, true, &Tuner::Score::best) - tuning.scores.begin();
  try {
    TuningCache(session.options.data_folder).store(tuning.placement.routes.front(), winner);
    return true;
  } catch (const std::system_error& error) {
    session.log->warning("{}: the winner cannot be stored: {}", tuning.placement.label, error.what());
    return false;
  }
}

void write_score(JsonWriter& json, const Tuner::Score& score) {
  json.object([&] {
    json.field("kernel", score.variant.kernel);
    json.field("shape", score.variant.shape);
    json.field("rate", score.rate);
    json.field("error", score.fault.empty() ? std::nullopt : std::optional(score.fault));
    json.field("best", score.best);
  });
}

}  // namespace

void tune(const ToolSession& session) {
  std::vector<Tuning> tunings;
  for (const Placement& placement : session.placements()) {
    Tuning& tuning = tunings.emplace_back(Tuning{placement, run_contest(session, placement)});
    tuning.stored = store_winner(session, tuning);
  }
  session.result("tune", [&](JsonWriter& json) {
    json.key("devices").array([&] {
      for (const Tuning& tuning : tunings) {
        json.object([&] {
          write_identity(json, tuning.placement);
          json.field("stored", tuning.stored);
          json.key("variants").array([&] {
            for (const Tuner::Score& score : tuning.scores) write_score(json, score);
          });
        });
      }
    });
  });
}

}  // namespace quarry
