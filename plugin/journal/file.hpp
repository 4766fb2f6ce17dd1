// The journal's file: lines that are only ever appended, by any number of processes.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "plugin/support/descriptor.hpp"

namespace quarry {

/// Cuts bytes into lines, in bounded memory: it drops a line that is longer than kLongestLine.
class LineSplitter {
 public:
  explicit LineSplitter(std::function<void(std::string_view)> on_line) : on_line_(std::move(on_line)) {}

  void feed(std::string_view bytes);

 private:
  std::function<void(std::string_view)> on_line_;
  std::string line_;
  bool overlong_ = false;
};

/// Reads the lines that a file held when it was opened. A missing file holds none. Throws std::runtime_error.
class LineReader {
 public:
  LineReader(std::filesystem::path path, std::function<void(std::string_view)> on_line);

  /// Reads a few milliseconds' worth, and tells whether more is left.
  bool read_some();

 private:
  std::filesystem::path path_;
  LineSplitter splitter_;
  Descriptor file_;
  std::size_t left_ = 0;
};

/// Appends `lines` and waits until they are on the disk, making the file and its folder if need be. Each whole line
/// that is written leaves `lines`, even if std::runtime_error is then thrown. After a torn line it starts a new one.
void append_lines(const std::filesystem::path& path, std::string& lines);

}  // namespace quarry
