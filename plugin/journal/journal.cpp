#include "plugin/journal/journal.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <utility>

#include "plugin/journal/file.hpp"
#include "plugin/journal/ledger.hpp"
#include "plugin/support/thread.hpp"

namespace quarry {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kFileName = "blocks.jsonl";
/// How many entries may wait for the disk. Any more are counted, but not written.
constexpr std::size_t kLongestQueue = 8192;
constexpr auto kRetryAfter = 1s;
constexpr auto kHungAfter = 30s;
constexpr auto kTimeToClose = 500ms;

}  // namespace

/// Shared with the thread, which outlives the journal if the disk hangs.
class Journal::Impl : public std::enable_shared_from_this<Impl> {
 public:
  void open(const std::filesystem::path& folder) {
    path_ = std::filesystem::absolute(folder) / kFileName;
    loaded_ = false;
    // A Thread blocks SIGXFSZ with the rest, so a limit on file size is only a failed write.
    thread_.emplace("quarry-journal", [self = shared_from_this()] { self->run(); });
  }

  void close() {
    if (!thread_) return;
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_one();
    thread_->wait_until(Clock::now() + kTimeToClose);
    thread_.reset();
  }

  void found(const Block& block) {
    const std::lock_guard lock(mutex_);
    if (this_run_.add(block)) enqueue(block);
  }

  void report(const DatedOutcome& dated) {
    const std::lock_guard lock(mutex_);
    if (this_run_.settle(dated.outcome) || earlier_runs_.settle(dated.outcome)) {
      enqueue(dated);
    } else if (!loaded_ && early_reports_.size() < kLongestQueue) {
      early_reports_.push_back(dated);
    }
  }

  BlockSummary summary(Instant now) const {
    const std::lock_guard lock(mutex_);
    BlockSummary summary{.this_run = this_run_.counts(),
                         .lifetime = this_run_.counts() + earlier_runs_.counts(),
                         .recent = this_run_.recent(),
                         .undecided = earlier_runs_.undecided(),
                         .loaded = loaded_,
                         .fault = fault(now)};
    for (Block& block : earlier_runs_.recent()) {
      if (summary.recent.size() < Ledger::kRecent) summary.recent.push_back(std::move(block));
    }
    return summary;
  }

 private:
  // With the mutex held.

  void enqueue(Entry entry) {
    if (path_.empty()) return;
    if (queue_.size() == kLongestQueue) {
      overflowed_ = true;
      return;
    }
    queue_.push_back(std::move(entry));
    if (!waiting_since_) waiting_since_ = Clock::now();
    changed_.notify_one();
  }

  std::string fault(Instant now) const {
    if (!write_fault_.empty()) return write_fault_;
    if (!read_fault_.empty()) return read_fault_;
    if (waiting_since_ && now - *waiting_since_ > kHungAfter) {
      return fmt::format("a write to {} has waited for over {} s", path_.string(), kHungAfter.count());
    }
    return overflowed_ ? fmt::format("{} lacks some entries: the disk did not keep up", path_.string()) : "";
  }

  // On the thread.

  void run() {
    // A batch thread that wakes does not take the processor from its waker, which has a seal to deliver.
    const sched_param no_priority{};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);
    load();
    for (bool last = false; !last;) {
      last = wait_for_work();
      // What a failed write left goes first, and then the queue behind it.
      if (!unwritten_.empty()) write();
      if (unwritten_.empty()) write();
    }
  }

  /// Returns whether the journal is closing.
  bool wait_for_work() {
    std::unique_lock lock(mutex_);
    if (unwritten_.empty()) {
      changed_.wait(lock, [&] { return closing_ || !queue_.empty(); });
    } else {
      changed_.wait_for(lock, kRetryAfter, [&] { return closing_; });
    }
    return closing_;
  }

  bool is_closing() const {
    const std::lock_guard lock(mutex_);
    return closing_;
  }

  void load() {
    Ledger ledger;
    std::string fault;
    try {
      LineReader reader(path_, [&](std::string_view line) {
        if (const std::optional<Entry> entry = parse_entry(line)) ledger.apply(*entry);
      });
      // A long file takes seconds to read, and new seals must not wait for that.
      while (reader.read_some()) {
        if (is_closing()) return;
        if (unwritten_.empty()) write();
      }
    } catch (const std::exception& error) {
      fault = error.what();
    }
    ledger.abandon();

    const std::lock_guard lock(mutex_);
    earlier_runs_ = std::move(ledger);
    read_fault_ = std::move(fault);
    loaded_ = true;
    for (const DatedOutcome& dated : std::exchange(early_reports_, {})) {
      if (earlier_runs_.settle(dated.outcome)) enqueue(dated);
    }
  }

  /// Writes what the last try left, or else the queue.
  void write() {
    std::string fault;
    try {
      if (unwritten_.empty()) {
        for (const Entry& entry : take_queue()) unwritten_ += format_entry(entry);
      }
      if (unwritten_.empty()) return;
      append_lines(path_, unwritten_);
    } catch (const std::exception& error) {
      fault = error.what();
    }
    const std::lock_guard lock(mutex_);
    write_fault_ = std::move(fault);
    waiting_since_ = queue_.empty() ? std::nullopt : std::optional(Clock::now());
  }

  std::vector<Entry> take_queue() {
    const std::lock_guard lock(mutex_);
    return std::exchange(queue_, {});
  }

  std::filesystem::path path_;  ///< Empty if nothing is stored.
  std::optional<Thread> thread_;
  std::string unwritten_;  ///< The thread's own.

  mutable std::mutex mutex_;  ///< Guards the rest. Never held across a call to the file system.
  std::condition_variable changed_;
  Ledger this_run_;
  Ledger earlier_runs_;
  std::vector<Entry> queue_;
  std::vector<DatedOutcome> early_reports_;  ///< Of seals that may turn up in the file.
  std::optional<Instant> waiting_since_;     ///< For the write that is under way, or next.
  std::string read_fault_;
  std::string write_fault_;
  bool overflowed_ = false;
  bool loaded_ = true;
  bool closing_ = false;
};

Journal::Journal(const std::filesystem::path& folder) : impl_(std::make_shared<Impl>()) {
  if (!folder.empty()) impl_->open(folder);
}

Journal::~Journal() { impl_->close(); }

void Journal::found(const Block& block) { impl_->found(block); }

void Journal::report(const Outcome& outcome) { impl_->report({std::chrono::system_clock::now(), outcome}); }

BlockSummary Journal::summary(Instant now) const { return impl_->summary(now); }

}  // namespace quarry
