// What the command writes: answers on stdout, and logs and progress on stderr. Any thread may write.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quarry::command {

/// Writes a line to stdout at once. Throws std::system_error if it cannot.
void print(std::string_view line);

/// Writes a line to stderr.
void note(std::string_view line) noexcept;

/// Says what is being done: in place on a terminal, and elsewhere as a line every few seconds.
void progress(std::string_view text);

/// Rows of text in aligned columns. Cells may hold any bytes.
class Table {
 public:
  /// A column whose heading starts with '>' is aligned right. A table with no headings has two plain columns.
  explicit Table(std::vector<std::string> headings = {});

  void add(std::vector<std::string> row);
  /// Leaves out each column that has only a heading.
  std::string str() const;

 private:
  std::vector<bool> right_;
  std::vector<std::vector<std::string>> rows_;
};

// Each of these gives empty text for an unknown value.

/// "1.204 GH/s".
std::string format_rate(std::optional<double> hashes_per_second);
/// "35.0 us", "1.25 ms", "14 s", "3.5 h" or "12 days".
std::string format_time(std::optional<double> seconds);
/// "12.5%" for 0.125.
std::string format_share(std::optional<double> fraction, int decimals = 1);
/// "61 C" for (61.2, "C").
std::string format_amount(std::optional<double> value, std::string_view unit, int decimals = 0);

}  // namespace quarry::command
