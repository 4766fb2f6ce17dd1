#include "plugin/supervisor/supervisor.hpp"

#include "plugin/status/render.hpp"

namespace quarry {
namespace {

using namespace std::chrono_literals;

constexpr Duration kHttpRetryDelay = 10s;
/// A host that takes this long over a seal has probably forgotten to answer.
constexpr std::chrono::seconds kSealPatience = 30s;

/// A state that the user should hear of at once, and hear the end of. Heat is for each card's Thermostat to tell.
bool is_stoppage(MinerState state) {
  using enum MinerState;
  return state == kSyncing || state == kNoPeers || state == kDisabled || state == kFailed;
}

}  // namespace

Supervisor::Supervisor(Environment environment, ConfigSource config, const std::filesystem::path& data_folder,
                       std::shared_ptr<JobBoard> board, std::shared_ptr<Log> log)
    : now_(environment.now),
      started_at_(now_()),
      board_(std::move(board)),
      log_(std::move(log)),
      config_(std::move(config)),
      first_settings_(config_.load()),
      narrated_at_(started_at_),
      fleet_(std::make_unique<Fleet>(
          Commons{std::move(environment), board_, log_, std::make_shared<TuningCache>(data_folder)})),
      state_since_(started_at_) {
  const Instant surveying = Clock::now();
  listings_ = survey_for(first_settings_).wait();
  survey_time_ = Clock::now() - surveying;
  apply(first_settings_);
  // Only now, so that a refused start leaves no folder behind.
  records_.emplace(data_folder);
  fleet_->tick(now_());
  serve_http(now_());
}

void Supervisor::run() {
  loop_.run(commons().environment.tick, [this] {
    try {
      tick();
    } catch (const std::exception& error) {
      log_->error("the supervisor missed a turn: {}", error.what());
    }
  });
  const Instant deadline = Clock::now() + kStopTime;
  http_.reset();
  loop_.close();
  edit_.reset();

  std::unique_lock lock(mutex_);
  const std::unique_ptr<Fleet> fleet = std::move(fleet_);
  lock.unlock();
  fleet->disband(deadline);
}

void Supervisor::tick() {
  follow_config();
  const Instant now = now_();
  {
    const std::lock_guard lock(mutex_);
    fleet_->tick(now);
    history_.record(now, fleet_->hashes());
  }
  serve_http(now);
  narrate(snapshot());
}

void Supervisor::follow_config() {
  const auto set_fault = [&](const std::string& fault) {
    const std::lock_guard lock(mutex_);
    config_fault_ = fault;
  };
  try {
    if (config_.edited()) {
      edit_.reset();
      Settings settings = config_.load();
      Survey survey = survey_for(settings);
      edit_.emplace(Edit{std::move(settings), std::move(survey)});
    }
    std::optional<Listings> listings = edit_ ? edit_->survey.poll() : std::nullopt;
    if (!listings) return;
    listings_ = std::move(*listings);
    apply(edit_->settings);
    log_->info("the edited config is in force");
    note_restart_keys(edit_->settings);
    set_fault("");
  } catch (const std::runtime_error& error) {
    log_->error("the edited config is refused, and the old settings stand: {}", error.what());
    set_fault(error.what());
  }
  edit_.reset();
}

Survey Supervisor::survey_for(const Settings& settings) const {
  return {commons().environment, settings.enabled ? engines_needed(settings) : std::set<EngineKind>{}, listings_};
}

void Supervisor::apply(const Settings& settings) {
  Plan plan = settings.enabled ? make_plan(settings, listings_, commons().environment) : Plan{};
  if (plan.notes != plan_.notes) {
    for (const auto& [level, line] : plan.notes) log_->write(level, line);
  }
  plan_ = std::move(plan);
  const std::lock_guard lock(mutex_);
  fleet_->apply(settings, plan_);
}

void Supervisor::note_restart_keys(const Settings& settings) {
  std::vector<std::string> keys;
  if (settings.plugin != first_settings_.plugin) keys.emplace_back("plugin");
  if (settings.plugin_sha256 != first_settings_.plugin_sha256) keys.emplace_back("plugin_sha256");
  for (const std::string& key : keys) log_->warning("the change to \"{}\" needs a restart of the node", key);
  const std::lock_guard lock(mutex_);
  restart_keys_ = std::move(keys);
}

void Supervisor::serve_http(Instant now) {
  const std::optional<HttpSettings>& wanted = commons().settings.http;
  const bool changed = std::exchange(http_tried_, wanted) != wanted;
  if (!changed && (http_ || !wanted || now < http_retry_at_)) return;

  http_.reset();
  std::string fault;
  try {
    if (wanted) http_.emplace(loop_.get(), *wanted, [this] { return snapshot(); });
    if (http_) log_->info("status is served at http://{}/", http_->address());
  } catch (const std::runtime_error& error) {
    fault = error.what();
    http_retry_at_ = now + kHttpRetryDelay;
    if (changed) log_->error("{}; mining goes on without it", fault);
  }
  const std::lock_guard lock(mutex_);
  http_address_ = http_ ? http_->address() : "";
  http_fault_ = fault;
}

void Supervisor::narrate(const Snapshot& snapshot) {
  const MinerState before = std::exchange(narrated_state_, snapshot.state);
  const std::chrono::seconds interval = commons().settings.log_interval;
  const bool due = interval > 0s && snapshot.now - narrated_at_ >= interval;
  if (due) narrated_at_ = snapshot.now;
  if (due || (snapshot.state != before && is_stoppage(snapshot.state))) {
    log_->write(snapshot.state == MinerState::kFailed ? LogLevel::kWarning : LogLevel::kInfo,
                render_log_line(snapshot));
  }
  // A wait for a template, or for the devices, may lie between a stoppage and its end.
  if (is_stoppage(snapshot.state)) stopped_ = true;
  if (snapshot.state == MinerState::kMining && std::exchange(stopped_, false)) log_->info("mining resumes");

  const std::string& fault = snapshot.blocks.fault;
  if (std::exchange(narrated_journal_fault_, fault) != fault && !fault.empty()) {
    log_->warning("{}; mining goes on", fault);
  }
}

Snapshot Supervisor::snapshot() {
  const JobBoard::Summary board = board_->summary();
  Snapshot snapshot{.wall_now = std::chrono::system_clock::now(),
                    .started_at = started_at_,
                    .difficulty = board.latest ? std::optional(board.latest->difficulty) : std::nullopt,
                    .height = board.latest ? board.latest->height : 0,
                    .templates = board.templates,
                    .effort = board_->effort,
                    .blocks = records_->journal.summary(),
                    .stale_seals = board.stale_seals,
                    .seal_delay = records_->seal_delay()};
  if (board.sealed_at && Clock::now() - *board.sealed_at > kSealPatience) {
    snapshot.warnings.push_back(
        fmt::format("the node has had a seal for over {} s, and has neither refused it nor sent "
                    "a new template, so there is nothing to mine",
                    kSealPatience.count()));
  }

  const std::lock_guard lock(mutex_);
  snapshot.now = now_();
  if (fleet_) fleet_->describe(snapshot);
  if (snapshot.driver_start) *snapshot.driver_start += survey_time_;
  if (std::exchange(state_, snapshot.state) != snapshot.state) state_since_ = snapshot.now;
  snapshot.state_since = state_since_;
  snapshot.history = history_;
  snapshot.config_fault = config_fault_;
  snapshot.restart_keys = restart_keys_;
  snapshot.http_address = http_address_;
  if (!http_fault_.empty()) snapshot.warnings.push_back(http_fault_);
  return snapshot;
}

}  // namespace quarry
