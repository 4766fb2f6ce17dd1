#include "plugin/host/log.hpp"

#include "plugin/support/text.hpp"

namespace quarry {
namespace {

constexpr std::size_t kMaxQueuedLines = 256;
constexpr std::chrono::milliseconds kFlushTime{200};

}  // namespace

Log::Log(Sink sink) : sink_(std::move(sink)), closed_(!sink_) {
  if (sink_) courier_.emplace("quarry-log", [this] { deliver(); });
}

void Log::write(LogLevel level, std::string_view line) {
  {
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    if (lines_.size() < kMaxQueuedLines) {
      lines_.emplace_back(level, printable(line));
    } else {
      ++dropped_;
    }
  }
  doorbell_.ring();
}

void Log::close() {
  std::unique_lock lock(mutex_);
  if (std::exchange(closed_, true)) return;
  lock.unlock();
  doorbell_.ring();
  courier_->wait_until(Clock::now() + kFlushTime);
  lock.lock();
  lines_.clear();
  lock.unlock();
  courier_->join();
}

void Log::deliver() {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (lines_.empty() && dropped_ > 0) {
      lines_.emplace_back(
          LogLevel::kWarning,
          fmt::format("{} log lines were dropped, as the host was slow to take them", std::exchange(dropped_, 0)));
    }
    if (lines_.empty()) {
      if (closed_) return;
      lock.unlock();
      doorbell_.wait();
      continue;
    }
    const LogLine line = std::move(lines_.front());
    lines_.pop_front();
    lock.unlock();
    sink_(line.first, line.second);
  }
}

}  // namespace quarry
