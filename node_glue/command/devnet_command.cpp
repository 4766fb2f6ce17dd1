// `quarry devnet`: tells a run as text or as JSON lines.
#include <fmt/core.h>

#include "kernels/hex.hpp"
#include "node_glue/command/commands.hpp"
#include "node_glue/command/console.hpp"

namespace quarry::command {
namespace {

using devnet::NewTemplate;
using devnet::Refused;
using host::Fate;

constexpr u64 kFewBlocks = 5;

class Narrator final : public devnet::Observer {
 public:
  Narrator(const devnet::Options& options, bool json) : options_(options), json_(json) {}

  void on_start(const Difficulty& difficulty, std::optional<double> hashrate) override {
    started_ = true;
    const std::string why = hashrate
                                ? fmt::format("for a block every {} at {}",
                                              format_time(options_.scenario.block_time.count()), format_rate(hashrate))
                                : "fixed";
    note(fmt::format("devnet: seed {}, difficulty {} ({})", options_.scenario.seed, difficulty.decimal(), why));
  }

  void on_event(const devnet::Event& event, std::string_view engine) override {
    engine_ = engine;
    std::visit([this](const auto& each) { tell(each); }, event);
  }

  bool on_tick(const devnet::Summary& so_far) override {
    progress(started_ ? fmt::format("mining block {}; {:.0f} s so far", so_far.height + 1, so_far.elapsed.count())
                      : "waiting for the miner, to measure its hash rate");
    return !interrupted();
  }

  void sum_up(const devnet::Summary& run) const {
    const double hashes = run.status["hashes"].number().value_or(0);
    const std::string text = fmt::format(
        "summary: {} blocks in {}, to height {}: {} final, {} on the best chain, {} overtaken, {} orphaned; "
        "{} stale and {} invalid seals; {} on average",
        run.blocks, format_time(run.elapsed.count()), run.height, run.final, run.best, run.overtaken, run.orphaned,
        run.stale, run.invalid, format_rate(hashes / run.elapsed.count()));
    if (json_) note(text);
    say(text, {{"event", "summary"},
               {"blocks", run.blocks},
               {"height", run.height},
               {"final", run.final},
               {"best", run.best},
               {"overtaken", run.overtaken},
               {"orphaned", run.orphaned},
               {"stale", run.stale},
               {"invalid", run.invalid},
               {"seconds", run.elapsed.count()},
               {"hashes", run.status["hashes"]},
               {"seed", std::to_string(options_.scenario.seed)}});
  }

 private:
  void say(std::string_view text, std::initializer_list<std::pair<std::string_view, Json>> fields) const {
    print(json_ ? Json::object(fields).dump() : text);
  }

  void tell(const devnet::Mined& mined) const {
    const auto& [id, height, pre_hash, difficulty] = mined.block;
    say(fmt::format("block {} mined on {} at difficulty {}, hash {}...", height, engine_, difficulty.decimal(),
                    to_hex(pow_hash(pre_hash, mined.seal)).substr(0, 24)),
        {{"event", "block"},
         {"height", height},
         {"pre_hash", to_hex(pre_hash)},
         {"seal", to_hex(mined.seal)},
         {"difficulty", difficulty.decimal()},
         {"engine", engine_}});
  }

  void tell(const NewTemplate& next) const {
    if (next.cause == NewTemplate::Cause::kBlock) return;
    const bool rebuilt = next.cause == NewTemplate::Cause::kRebuild;
    say(fmt::format("{} at height {}", rebuilt ? "template rebuilt" : "mining resumes", next.block.height),
        {{"event", rebuilt ? "rebuild" : "resume"},
         {"height", next.block.height},
         {"pre_hash", to_hex(next.block.pre_hash)}});
  }

  void tell(host::Pause reason) const {
    const bool syncing = reason == host::Pause::kSyncing;
    say(syncing ? "paused: syncing" : "paused: no peers",
        {{"event", "pause"}, {"reason", syncing ? "syncing" : "no_peers"}});
  }

  void tell(const devnet::RivalBlock& rival) const {
    say(fmt::format("block {} from a rival", rival.height), {{"event", "rival"}, {"height", rival.height}});
  }

  void tell(const Refused& refused) const {
    const char* why = refused.cause == Refused::Cause::kStale ? "stale" : "invalid";
    say(fmt::format("seal refused as {}", why),
        {{"event", "refused"}, {"seal", to_hex(refused.seal)}, {"reason", why}});
  }

  void tell(const host::Outcome& outcome) const {
    if (outcome.fate == Fate::kBest) return;  // That goes without saying for a new block.
    const char* fate = outcome.fate == Fate::kFinal      ? "final"
                       : outcome.fate == Fate::kOrphaned ? "orphaned"
                                                         : "overtaken";
    say(fmt::format("our block {} is {}", outcome.height, fate),
        {{"event", fate}, {"height", outcome.height}, {"seal", to_hex(outcome.seal)}});
  }

  const devnet::Options& options_;
  bool json_;
  bool started_ = false;
  std::string engine_;
};

}  // namespace

ExitCode run_devnet(const Flags& flags, devnet::Options options, bool forever) {
  if (forever && (options.blocks || options.time_limit)) throw UsageError("--forever excludes --blocks and --seconds");
  catch_interrupts();
  Session session(flags, Json::object(), host::LogLevel::kInfo);
  const bool by_default = !options.blocks && !options.time_limit && !forever;
  if (by_default) options.blocks = kFewBlocks;
  if (!session.settings.enabled) {
    const std::string why = fmt::format("mining.enabled is not true in {}", flags.config);
    if (by_default) throw std::runtime_error(why + ", so there is nothing to mine with");
    note(fmt::format("devnet: {}; mining starts when the file is saved with it", why));
  }
  const DataFolder data(flags.data_dir);
  session.options.data_dir = data.path();

  Narrator narrator(options, flags.json);
  const devnet::Summary summary = devnet::run(session.plugin, session.options, options, narrator);
  narrator.sum_up(summary);
  if (summary.invalid > 0) throw std::runtime_error("the plugin delivered seals that fail the chain's rule");
  return ExitCode::kDone;
}

}  // namespace quarry::command
