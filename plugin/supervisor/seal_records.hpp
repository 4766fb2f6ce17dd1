// The record of seals.
#pragma once

#include <mutex>

#include "plugin/journal/journal.hpp"
#include "plugin/status/histogram.hpp"

namespace quarry {

/// Written as seals and reports pass, and read for the status. Any thread may use it.
class SealRecords {
 public:
  explicit SealRecords(const std::filesystem::path& data_folder) : journal(data_folder) {}

  void record_seal_delay(Duration delay) {
    const std::lock_guard lock(mutex_);
    seal_delay_.record(delay);
  }

  Histogram seal_delay() const {
    const std::lock_guard lock(mutex_);
    return seal_delay_;
  }

  Journal journal;

 private:
  mutable std::mutex mutex_;
  Histogram seal_delay_;
};

}  // namespace quarry
