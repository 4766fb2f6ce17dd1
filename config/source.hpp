// From the bytes that an editor saved to text that RapidJSON takes. Lines keep their numbers. All throw TextError.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace quarry::config {

inline constexpr std::size_t kMaxFileSize = 1 << 20;

/// A regular file's bytes; just over kMaxFileSize of them if it has more.
std::string read_bytes(const std::filesystem::path& path);

/// UTF-8 or UTF-16, with any line ends, as UTF-8 with "\n" and no byte order mark. Other encodings are named.
std::string decode(std::string_view bytes);

/// Outside strings and comments, puts quotes around numbers that JSON has no spelling for, such as 04 or 1_000, and
/// turns no-break spaces into plain ones.
std::string tidy(std::string_view text);

}  // namespace quarry::config
