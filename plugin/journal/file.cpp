#include "plugin/journal/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <system_error>

#include "plugin/journal/entry.hpp"

namespace quarry {
namespace {

namespace fs = std::filesystem;

/// Without O_NONBLOCK, a pipe in the file's place would hold up open() for ever.
constexpr int kOpenFlags = O_CLOEXEC | O_NOCTTY | O_NONBLOCK;

[[noreturn]] void fail(std::string_view verb, const fs::path& path, int error = errno) {
  throw std::system_error(error, std::generic_category(), fmt::format("cannot {} {}", verb, path.string()));
}

/// The size of a file at a moment when no other miner is part-way through a line. It holds them off while it lives.
class LockedSize {
 public:
  LockedSize(const Descriptor& file, const fs::path& path) : file_(file) {
    // Where the file system has no locks, O_APPEND alone must do.
    flock(file.get(), LOCK_EX);
    struct stat status {};
    if (fstat(file.get(), &status) != 0) fail("examine", path);
    if (!S_ISREG(status.st_mode)) throw std::runtime_error(path.string() + " is not a plain file");
    bytes_ = status.st_size;
  }
  ~LockedSize() { flock(file_.get(), LOCK_UN); }
  LockedSize(const LockedSize&) = delete;
  LockedSize& operator=(const LockedSize&) = delete;

  off_t bytes() const { return bytes_; }

 private:
  const Descriptor& file_;
  off_t bytes_ = 0;
};

Descriptor open_to_append(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) fail("make the folder", path.parent_path(), error.value());
  Descriptor file(open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | kOpenFlags, 0666));
  if (!file) fail("write", path);
  return file;
}

/// Returns how many bytes were written. If that is not all, errno says why.
std::size_t write_all(const Descriptor& file, std::string_view bytes) {
  std::size_t written = 0;
  while (written < bytes.size()) {
    const ssize_t count = write(file.get(), bytes.data() + written, bytes.size() - written);
    if (count <= 0) break;
    written += count;
  }
  return written;
}

/// Returns whether the file was empty.
bool write_lines(const Descriptor& file, const fs::path& path, std::string& lines) {
  const LockedSize size(file, path);
  char last = '\n';
  if (size.bytes() > 0 && pread(file.get(), &last, 1, size.bytes() - 1) < 0) fail("read", path);
  if (last != '\n' && write_all(file, "\n") == 0) fail("write", path);

  const std::size_t written = write_all(file, lines);
  const int error = errno;
  const std::size_t last_newline = std::string_view(lines).substr(0, written).rfind('\n');
  if (last_newline != std::string_view::npos) lines.erase(0, last_newline + 1);
  if (!lines.empty()) fail("write", path, error);
  return size.bytes() == 0;
}

}  // namespace

void LineSplitter::feed(std::string_view bytes) {
  while (true) {
    const std::string_view part = bytes.substr(0, bytes.find('\n'));
    overlong_ = overlong_ || line_.size() + part.size() > kLongestLine;
    if (!overlong_) line_ += part;
    if (part.size() == bytes.size()) return;

    if (!overlong_) on_line_(line_);
    line_.clear();
    overlong_ = false;
    bytes.remove_prefix(part.size() + 1);
  }
}

LineReader::LineReader(fs::path path, std::function<void(std::string_view)> on_line)
    : path_(std::move(path)), splitter_(std::move(on_line)), file_(open(path_.c_str(), O_RDONLY | kOpenFlags)) {
  if (file_) {
    left_ = LockedSize(file_, path_).bytes();
  } else if (errno != ENOENT && errno != ENOTDIR) {
    fail("read", path_);
  }
}

bool LineReader::read_some() {
  if (left_ == 0) return false;
  std::array<char, std::size_t{64} << 10> chunk;
  const ssize_t count = read(file_.get(), chunk.data(), std::min(chunk.size(), left_));
  if (count < 0) fail("read", path_);
  left_ = count == 0 ? 0 : left_ - count;
  splitter_.feed({chunk.data(), static_cast<std::size_t>(count)});
  if (left_ == 0) splitter_.feed("\n");  // A last line may be whole but for its newline.
  return left_ > 0;
}

void append_lines(const fs::path& path, std::string& lines) {
  const Descriptor file = open_to_append(path);
  const bool is_new = write_lines(file, path, lines);
  if (fdatasync(file.get()) != 0) fail("write", path);
  if (is_new) {
    // A new file's name is its folder's to keep. Not every file system can be asked to.
    const Descriptor folder(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | kOpenFlags));
    if (folder) fsync(folder.get());
  }
}

}  // namespace quarry
