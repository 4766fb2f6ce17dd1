#include "node_glue/command/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <system_error>
#include <utility>

#include "plugin/support/text.hpp"
#include "plugin/support/units.hpp"

namespace quarry::command {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::mutex writing;
bool progress_showing = false;
std::optional<Clock::time_point> last_progress;

bool write_line(std::FILE* stream, std::string_view line) {
  const std::lock_guard lock(writing);
  if (std::exchange(progress_showing, false)) std::fputs("\r\x1b[K", stderr);
  last_progress = Clock::now();
  return std::fwrite(line.data(), 1, line.size(), stream) == line.size() && std::fputc('\n', stream) != EOF &&
         std::fflush(stream) == 0;
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void print(std::string_view line) {
  if (!write_line(stdout, line)) throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

void note(std::string_view line) noexcept { write_line(stderr, line); }

void progress(std::string_view text) {
  winsize window{};
  const bool terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  const std::lock_guard lock(writing);
  const Clock::time_point now = Clock::now();
  // A log needs no word of work that ends soon.
  if (!last_progress && !terminal) last_progress = now;
  if (last_progress && now - *last_progress < (terminal ? 100ms : 3000ms)) return;
  last_progress = now;
  progress_showing = terminal;
  // A line that wrapped could not be erased.
  const std::string line = printable(terminal ? text.substr(0, window.ws_col - 1) : text);
  std::fprintf(stderr, terminal ? "\r\x1b[K%s" : "%s\n", line.c_str());
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_.push_back(heading.starts_with('>'));
    if (right_.back()) heading.erase(0, 1);
  }
  if (!headings.empty()) add(std::move(headings));
}

void Table::add(std::vector<std::string> row) {
  for (std::string& cell : row) cell = printable(cell);
  rows_.push_back(std::move(row));
  rows_.back().resize(std::max<std::size_t>(right_.size(), 2));
}

std::string Table::str() const {
  const bool headed = !right_.empty();
  std::vector<std::string> lines(rows_.size());
  for (std::size_t column = 0; !rows_.empty() && column < rows_.front().size(); ++column) {
    std::size_t width = 0;
    for (std::size_t row = headed ? 1 : 0; row < rows_.size(); ++row) {
      width = std::max(width, width_of(rows_[row][column]));
    }
    if (width == 0) continue;
    width = std::max(width, width_of(rows_.front()[column]));
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::string& cell = rows_[row][column];
      const std::string padding(width - width_of(cell), ' ');
      lines[row] += headed && right_[column] ? padding + cell : cell + padding;
      lines[row] += "  ";
    }
  }
  std::string text;
  for (const std::string& line : lines) {
    if (!text.empty()) text += '\n';
    text.append(line, 0, line.find_last_not_of(' ') + 1);
  }
  return text;
}

std::string format_rate(std::optional<double> hashes_per_second) {
  return hashes_per_second ? quarry::format_rate(*hashes_per_second) : "";
}

std::string format_time(std::optional<double> seconds) {
  if (!seconds) return "";
  if (*seconds < 1e-3) return format_amount(*seconds * 1e6, "us", 1);
  return *seconds < 0.1 ? format_amount(*seconds * 1e3, "ms", 2)
                        : format_duration(std::chrono::duration<double>(*seconds));
}

std::string format_share(std::optional<double> fraction, int decimals) {
  return fraction ? fmt::format("{:.{}f}%", 100 * *fraction, decimals) : "";
}

std::string format_amount(std::optional<double> value, std::string_view unit, int decimals) {
  return value ? fmt::format("{:.{}f}{}{}", *value, decimals, unit.empty() ? "" : " ", unit) : "";
}

}  // namespace quarry::command
