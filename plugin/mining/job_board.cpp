#include "plugin/mining/job_board.hpp"

#include <utility>

namespace quarry {

JobBoard::Subscription::Subscription(JobBoard& board, Device& device, Doorbell& doorbell)
    : board_(board), device_(device), doorbell_(doorbell) {
  const std::lock_guard lock(board_.mutex_);
  board_.subscriptions_.push_back(this);
  device_.set_epoch(board_.epoch_);
}

JobBoard::Subscription::~Subscription() {
  const std::lock_guard lock(board_.mutex_);
  std::erase(board_.subscriptions_, this);
}

void JobBoard::post(const Job& job) {
  auto posted = std::make_shared<const Job>(job);
  const std::lock_guard lock(mutex_);
  state_.latest = std::move(posted);
  state_.pause.reset();
  state_.sealed_at.reset();
  ++state_.templates;
  cut_batches_short();
  // A seal that the host has not taken yet is still good if the host has only posted the same block again.
  std::optional<Find> untaken = std::exchange(untaken_, std::nullopt);
  if (!untaken || !accept(std::move(*untaken))) wake_workers();
}

void JobBoard::pause(PauseReason reason) {
  const std::lock_guard lock(mutex_);
  state_.pause = reason;
  state_.sealed_at.reset();
  if (std::exchange(untaken_, std::nullopt)) ++state_.stale_seals;
  cut_batches_short();
}

void JobBoard::refuse(const Seal& seal) {
  const std::lock_guard lock(mutex_);
  if (!state_.sealed_at || seal != accepted_) return;
  state_.sealed_at.reset();
  cut_batches_short();
  wake_workers();
}

std::optional<Find> JobBoard::take() {
  for (;; taker_.wait()) {
    const std::lock_guard lock(mutex_);
    if (closed_) return std::nullopt;
    if (untaken_) return std::exchange(untaken_, std::nullopt);
  }
}

void JobBoard::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  cut_batches_short();
  taker_.ring();
}

JobBoard::Summary JobBoard::summary() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

JobBoard::Assignment JobBoard::assignment() const {
  const std::lock_guard lock(mutex_);
  return {closed_ || state_.pause || state_.sealed_at ? nullptr : state_.latest, epoch_};
}

Instant JobBoard::end_of(u32 epoch) const {
  const std::lock_guard lock(mutex_);
  return epoch_ - epoch <= epoch_ends_.size() ? epoch_ends_[epoch % epoch_ends_.size()] : Instant{};
}

void JobBoard::offer(Find find) {
  {
    const std::lock_guard lock(mutex_);
    if (!accept(std::move(find))) return;
    cut_batches_short();
  }
  // Outside the lock: the taker may pre-empt a low-priority worker the moment it wakes.
  taker_.ring();
}

bool JobBoard::accept(Find find) {
  if (state_.pause || state_.sealed_at || find.job->pre_hash != state_.latest->pre_hash ||
      !wins(find.seal, find.hash, state_.latest->target)) {
    ++state_.stale_seals;
    return false;
  }
  find.job = state_.latest;
  state_.sealed_at = find.found_at;
  accepted_ = find.seal;
  untaken_ = std::move(find);
  return true;
}

void JobBoard::cut_batches_short() {
  epoch_ends_[epoch_ % epoch_ends_.size()] = Clock::now();
  const u32 epoch = ++epoch_;
  for (const Subscription* subscription : subscriptions_) subscription->device_.set_epoch(epoch);
}

void JobBoard::wake_workers() {
  for (const Subscription* subscription : subscriptions_) subscription->doorbell_.ring();
}

}  // namespace quarry
