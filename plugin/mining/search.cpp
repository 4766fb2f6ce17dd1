#include "plugin/mining/search.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "plugin/mining/self_test.hpp"

namespace quarry {
namespace {

using Phase = WorkerReport::Phase;

/// Trials need full-sized batches, so they wait for a job that lasts at least this many.
constexpr double kBatchesPerSealToTune = 8;
/// A batch that expects this many seals needs no other behind it.
constexpr double kSureToSeal = 4;

/// A core that runs only SCHED_IDLE threads counts as free, so a waking thread of the node takes it at once instead of
/// queueing on a busy one. The nice value, which Linux keeps for each thread, is for sandboxes that refuse the policy.
void yield_to_the_node() {
  setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), PRIO_MAX - 1);
  const sched_param no_priority{};
  pthread_setschedparam(pthread_self(), SCHED_IDLE, &no_priority);
}

std::optional<std::size_t> known_best(const WorkOrder& order) {
  return order.presumed_best || !order.cache ? order.presumed_best : order.cache->recall(order.device);
}

}  // namespace

Search::Search(const WorkOrder& order, Device& device, Desk& desk)
    : order_(order),
      device_(device),
      desk_(desk),
      board_(*order.board),
      assignment_(board_.assignment()),
      tuner_(order.device.variants, known_best(order)),
      sizers_(order.device.variants.size()) {}

void Search::run() {
  while (!selected_ && !desk_.stopping) adopt(wanted_variant(false));
  if (order_.device.engine == EngineKind::kCpu) yield_to_the_node();
  while (!desk_.stopping) step();
  while (!flights_.empty()) land();
}

void Search::step() {
  ++desk_.steps;
  catch_up();
  const bool working = assignment_.job && !pace_.held;
  const bool on_trial = working && tuning();
  publish(on_trial ? Phase::kTuning : working ? Phase::kMining : Phase::kIdle);
  const std::size_t variant = wanted_variant(on_trial);
  // A new job is taken up at once, and the rest that it cuts short is made up for later.
  const bool resting = assignment_.job == launched_job_ && Clock::now() < duty_.rested_at();

  if (working && !resting && variant == selected_ && has_room(on_trial)) return launch(on_trial);
  if (!flights_.empty()) return land();
  if (variant != selected_) return adopt(variant);
  sleep(working ? std::optional(duty_.rested_at()) : std::nullopt);
}

void Search::catch_up() {
  if (board_.epoch() != assignment_.epoch) assignment_ = board_.assignment();
  if (desk_.pace_changed.exchange(false)) {
    const std::lock_guard lock(desk_.mutex);
    pace_ = desk_.pace;
  }
  if (pace_.duty_percent != duty_.percent()) duty_ = DutyCycle(pace_.duty_percent);
  if (pace_.held) {
    ready_since_.reset();
  } else if (!ready_since_) {
    ready_since_ = Clock::now();
  }
}

bool Search::tuning() const {
  const double full_batch = rate_ * in_seconds(device_.batch_time());
  return tuner_.on_trial() && assignment_.job->expected_hashes >= kBatchesPerSealToTune * full_batch;
}

std::size_t Search::wanted_variant(bool on_trial) const {
  if (const auto variant = on_trial ? tuner_.on_trial() : tuner_.leader()) return *variant;
  const Tuner::Score first = tuner_.table().front();
  throw Failure(WorkerFault::Kind::kSelfTest, fmt::format("{} {}", to_string(first.variant), first.fault));
}

bool Search::has_room(bool on_trial) const {
  if (flights_.empty()) return true;
  // A trial runs alone, so that its time is its own.
  if (flights_.size() == Device::kSlots || !pace_.pipelined || duty_.percent() < 100 || on_trial) return false;
  const Batch& ahead = flights_.back().batch;
  return ahead.epoch != assignment_.epoch || ahead.count < kSureToSeal * assignment_.job->expected_hashes;
}

void Search::adopt(std::size_t variant) {
  const Instant began = Clock::now();
  const bool proven = sizers_[variant].has_value();
  const auto report = [&](bool proving) {
    const std::lock_guard lock(desk_.mutex);
    desk_.report.variant = order_.device.variants[variant];
    desk_.report.proving = proving;
  };
  ++desk_.steps;
  report(!proven);
  device_.select(order_.device.variants[variant]);
  if (!proven) prove(variant);
  report(false);
  selected_ = sizers_[variant] ? std::optional(variant) : std::nullopt;

  if (phase_ != Phase::kTuning || !tuner_.on_trial()) return;
  tuner_.spend(Clock::now() - began);
  if (!tuner_.on_trial()) finish_tuning();
}

void Search::prove(std::size_t variant) {
  subscription_.reset();  // A new template must not cut the test short.
  if (const auto fault = self_test(device_)) {
    const bool was_tuning = tuner_.on_trial().has_value();
    tuner_.disqualify(variant, "failed its self-test: " + *fault);
    order_.log->warning("{}: {} failed its self-test under {}: {}", order_.label,
                        to_string(order_.device.variants[variant]), order_.device.driver, *fault);
    if (was_tuning && !tuner_.on_trial()) finish_tuning();
  } else {
    sizers_[variant].emplace(device_.grid(), device_.batch_time());
  }
  subscription_.emplace(board_, device_, desk_.doorbell);
}

void Search::launch(bool on_trial) {
  const Instant started = Clock::now();
  const Job& job = *assignment_.job;
  const BatchSizer& sizer = *sizers_[*selected_];
  const u32 count = on_trial             ? sizer.by_time()
                    : pace_.batch_nonces ? sizer.near(*pace_.batch_nonces)
                                         : sizer.for_target(job.expected_hashes);
  Batch batch = lines_.next(job.pre_hash, count);
  batch.threshold = filter_threshold(job.target, count, started - launched_at_.value_or(started));
  batch.epoch = assignment_.epoch;
  batch.seal_below = top_bits(job.target);
  device_.submit(next_slot_, batch);

  const bool opens_job = assignment_.job != launched_job_ && job.posted_at >= *ready_since_;
  flights_.push_back(
      {next_slot_, batch, assignment_.job, opens_job, on_trial, sizer.ramped_up(), started, Clock::now()});
  next_slot_ = (next_slot_ + 1) % Device::kSlots;
  launched_job_ = assignment_.job;
  launched_at_ = started;
}

void Search::land() {
  const Flight flight = std::move(flights_.front());
  flights_.pop_front();
  const Batch& batch = flight.batch;
  const Job& job = *flight.job;

  BatchResult result = device_.wait(flight.slot);
  const Instant ended = Clock::now();
  const bool superseded = board_.epoch() != batch.epoch;
  const bool sealed = std::ranges::any_of(result.hits, [&](const Hit& hit) { return hit.top_bits < batch.seal_below; });
  if (result.searched > batch.count || (result.searched < batch.count && !superseded && !sealed)) {
    throw Failure(WorkerFault::Kind::kUntrusted,
                  fmt::format("it claimed {} nonces of a batch of {}", result.searched, batch.count));
  }
  board_.effort += result.searched / job.expected_hashes;
  const ShareCount shares =
      check_hits(batch, result, job.pre_hash, job.target, [&](const Seal& seal, const Hash& hash) {
        board_.offer({flight.job, seal, hash, ended, order_.device.engine, order_.device.name,
                      order_.device.variants[*selected_].kernel});
      });

  if (result.searched > 0) {
    // Counting back from the host's wake-up can only place the device's first hash too late.
    const Instant began = std::clamp<Instant>(ended - result.busy, flight.submitted, ended);
    order_.meter->record({.hashes = result.searched,
                          .lost = superseded ? hashes_lost(batch, result, ended) : 0,
                          .shares = shares,
                          .verified_hashes = shares.right / hit_chance(batch.threshold),
                          .began = began,
                          .ended = ended,
                          .host_time = (flight.submitted - flight.started) + (Clock::now() - ended),
                          .device_time = result.busy,
                          .switch_delay = flight.opens_job ? std::optional(began - job.posted_at) : std::nullopt});
  }
  if (const auto evidence = judge_.weigh(shares)) throw Failure(WorkerFault::Kind::kUntrusted, *evidence);
  learn(flight, result, ended);
}

u32 Search::hashes_lost(const Batch& batch, const BatchResult& result, Instant ended) const {
  // A device that stops at a seal had its chance for as long as the epoch lasted.
  const Duration too_late = std::max(ended - board_.end_of(batch.epoch), Duration::zero());
  if (!device_.stops_early() || too_late >= result.busy) return result.searched;
  return static_cast<u32>(result.searched * (in_seconds(too_late) / in_seconds(result.busy)));
}

void Search::learn(const Flight& flight, const BatchResult& result, Instant ended) {
  duty_.worked(flight.started, ended);
  const bool whole = result.searched == flight.batch.count;
  if (whole) {
    BatchSizer& sizer = *sizers_[*selected_];
    sizer.observe(result.searched, result.busy > Duration::zero() ? result.busy : ended - flight.submitted);
    rate_ = sizer.rate();
  }
  if (!flight.on_trial || !whole) return;
  if (flight.full_sized) {
    tuner_.record(*selected_, rate_);
    const std::lock_guard lock(desk_.mutex);
    ++desk_.report.turns_taken;
  }
  tuner_.spend(ended - flight.started);
  if (!tuner_.on_trial()) finish_tuning();
}

void Search::finish_tuning() {
  const std::vector<Tuner::Score> scores = tuner_.table();
  if (const auto winner = tuner_.leader(); winner && scores[*winner].rate) {
    order_.log->info("{}: tuned; {} is the fastest of {}, at {:.1f} MH/s", order_.label,
                     to_string(scores[*winner].variant), scores.size(), *scores[*winner].rate / 1e6);
    try {
      if (order_.cache && tuner_.conclusive()) order_.cache->store(order_.device, *winner);
    } catch (const std::system_error& error) {
      order_.log->warning("{}: it will be tuned again at the next start: {}", order_.label, error.what());
    }
  }
  const std::lock_guard lock(desk_.mutex);
  desk_.report.scores = scores;
}

void Search::sleep(std::optional<Instant> until) {
  if (!until) launched_at_.reset();
  desk_.asleep = true;
  until ? desk_.doorbell.wait_until(*until) : desk_.doorbell.wait();
  desk_.asleep = false;
}

void Search::publish(Phase phase) {
  if (std::exchange(phase_, phase) == phase) return;
  const std::lock_guard lock(desk_.mutex);
  desk_.report.phase = phase;
}

}  // namespace quarry
