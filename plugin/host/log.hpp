// Log lines on their way to the host.
#pragma once

#include <fmt/core.h>

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "plugin/support/doorbell.hpp"
#include "plugin/support/thread.hpp"

namespace quarry {

/// With the values of QUARRY_LOG_.
enum class LogLevel { kError = 1, kWarning, kInfo, kDebug };

using LogLine = std::pair<LogLevel, std::string>;

/// Any thread may write, and none waits for the host: a thread of the log's own calls the sink, a line at a time.
/// If the sink falls far behind, new lines are dropped and counted.
class Log {
 public:
  using Sink = std::function<void(LogLevel, const std::string&)>;

  /// With no sink, lines go nowhere.
  explicit Log(Sink sink);
  ~Log() { close(); }

  /// `line` may be any bytes.
  void write(LogLevel level, std::string_view line);

  template <class... Values>
  void error(fmt::format_string<Values...> format, Values&&... values) {
    write(LogLevel::kError, fmt::format(format, std::forward<Values>(values)...));
  }
  template <class... Values>
  void warning(fmt::format_string<Values...> format, Values&&... values) {
    write(LogLevel::kWarning, fmt::format(format, std::forward<Values>(values)...));
  }
  template <class... Values>
  void info(fmt::format_string<Values...> format, Values&&... values) {
    write(LogLevel::kInfo, fmt::format(format, std::forward<Values>(values)...));
  }

  /// Gives the queued lines a moment, then waits for the sink's last call. Lines written later go nowhere.
  void close();

 private:
  void deliver();

  Sink sink_;
  std::mutex mutex_;
  std::deque<LogLine> lines_;
  std::size_t dropped_ = 0;
  bool closed_ = false;
  Doorbell doorbell_;
  std::optional<Thread> courier_;
};

}  // namespace quarry
