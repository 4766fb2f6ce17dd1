#include "config/source.hpp"

#include <fmt/core.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "config/json.hpp"
#include "config/spelling.hpp"

namespace quarry::config {
namespace {

using namespace std::string_view_literals;

/// A RapidJSON output stream.
struct Utf8Text {
  using Ch = char;
  void Put(char c) { text += c; }
  std::string text;
};

[[noreturn]] void refuse_encoding(std::uint32_t line, std::string_view what) {
  throw TextError(line, fmt::format("{}; save the file as UTF-8", what));
}

template <class Encoding>
std::string from_utf16(std::string_view bytes) {
  rapidjson::MemoryStream stream(bytes.data(), bytes.size());
  struct Units {
    using Ch = char16_t;
    Ch Take() { return Encoding::Take(bytes); }
    rapidjson::MemoryStream& bytes;
  } units{stream};

  Utf8Text out;
  while (stream.Tell() < bytes.size()) {
    if (!rapidjson::Transcoder<Encoding, rapidjson::UTF8<>>::Transcode(units, out) || bytes.size() % 2 != 0) {
      refuse_encoding(line_at(out.text, out.text.size()), "this looks like UTF-16, but is not valid as that");
    }
  }
  return out.text;
}

/// JSON starts with an ASCII character, so without a byte order mark the zeros around that one tell the encoding.
std::string to_utf8(std::string_view bytes) {
  const auto zeros_at = [&](std::size_t at, std::size_t count) {
    return at + count <= bytes.size() && bytes.substr(at, count) == "\0\0\0\0"sv.substr(0, count);
  };
  if (zeros_at(0, 4)) return std::string(bytes);  // What a crash leaves, in no encoding at all.
  if (zeros_at(0, 2) || zeros_at(1, 3) || bytes.starts_with("\xff\xfe\0\0"sv))
    refuse_encoding(1, "the text is in UTF-32");
  if (bytes.starts_with("\xff\xfe") || zeros_at(1, 1)) return from_utf16<rapidjson::UTF16LE<char16_t>>(bytes);
  if (bytes.starts_with("\xfe\xff") || zeros_at(0, 1)) return from_utf16<rapidjson::UTF16BE<char16_t>>(bytes);
  return std::string(bytes);
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

void check_utf8(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  for (std::size_t at = 0; at < text.size(); at = stream.Tell()) {
    if (unsigned character = 0; !rapidjson::UTF8<>::Decode(stream, &character)) {
      refuse_encoding(line_at(text, at), fmt::format("byte 0x{:02X} is not UTF-8, and may be Windows-1252 or Latin-1",
                                                     static_cast<unsigned char>(text[at])));
    }
  }
}

bool is_json_number(std::string_view word) {
  const auto take_digits = [&] {
    const std::size_t count = std::min(word.find_first_not_of("0123456789"), word.size());
    word.remove_prefix(count);
    return count > 0;
  };
  const auto take_one_of = [&](std::string_view characters) {
    const bool found = word.substr(0, 1).find_first_of(characters) == 0;
    if (found) word.remove_prefix(1);
    return found;
  };
  if (!take_one_of("0") && !take_digits()) return false;
  if (take_one_of(".") && !take_digits()) return false;
  if (take_one_of("eE")) {
    take_one_of("+-");
    if (!take_digits()) return false;
  }
  return word.empty();
}

/// The string, comment, word or single character that `text` starts with. One that is never closed runs to the end.
std::string_view first_token(std::string_view text) {
  constexpr std::string_view kWord = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.+-";
  if (text.starts_with("//")) return text.substr(0, text.find('\n'));
  if (text.starts_with("/*")) return text.substr(0, std::min(text.find("*/", 2), text.size()) + 2);
  if (text.starts_with(kNoBreakSpace)) return kNoBreakSpace;
  if (text.starts_with('"')) {
    std::size_t end = 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return text.substr(0, end + 1);
  }
  return text.substr(0, std::max<std::size_t>(1, text.find_first_not_of(kWord)));
}

}  // namespace

std::string read_bytes(const std::filesystem::path& path) {
  const auto refusal = [](const std::error_code& error) { return TextError(0, "cannot be read: " + error.message()); };
  // Opening a pipe could block for ever, and the host and the plugin each read the file.
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) throw refusal(error);
  if (is_directory(status)) throw TextError(0, "is a folder; name the config file in it, such as node.json");
  if (!is_regular_file(status)) throw TextError(0, "is not a regular file");

  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw refusal({errno, std::generic_category()});
  std::string bytes;
  for (char block[4096]; bytes.size() <= kMaxFileSize && !std::feof(file.get());) {
    bytes.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (std::ferror(file.get())) throw refusal({errno, std::generic_category()});
  }
  return bytes;
}

std::string decode(std::string_view bytes) {
  if (bytes.size() > kMaxFileSize) throw TextError(0, "is larger than 1 MiB, the limit for a config file");

  constexpr std::string_view kByteOrderMark = "\ufeff";
  std::string text = with_plain_line_ends(to_utf8(bytes));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  check_utf8(text);
  return text;
}

std::string tidy(std::string_view text) {
  std::string tidied;
  while (!text.empty()) {
    const std::string_view token = first_token(text);
    text.remove_prefix(token.size());
    const bool numeric = token[0] == '+' || (token[0] >= '0' && token[0] <= '9');
    if (numeric && !is_json_number(token)) {
      tidied += fmt::format("\"{}\"", token);
    } else {
      tidied += token == kNoBreakSpace ? " " : token;
    }
  }
  return tidied;
}

}  // namespace quarry::config
