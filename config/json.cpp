#include "config/json.hpp"

#include <fmt/core.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "config/spelling.hpp"

namespace quarry::config {
namespace {

using Kind = Json::Kind;

/// Builds the tree from RapidJSON's events, and counts lines up to wherever the stream has got to.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Builder(std::string_view text, const rapidjson::MemoryStream& stream) : text_(text), stream_(stream) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON finds these by name.
  bool Null() { return add(here({})); }
  bool Bool(bool value) { return add(here(value)); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool) { return add(here({Kind::kNumber, {text, size}})); }
  bool String(const char* text, rapidjson::SizeType size, bool) { return add(here(std::string(text, size))); }
  bool StartObject() { return open(Json::object()); }
  bool StartArray() { return open(Json::array()); }
  bool EndObject(rapidjson::SizeType) { return close(); }
  bool EndArray(rapidjson::SizeType) { return close(); }
  bool Key(const char* text, rapidjson::SizeType size, bool) {
    key_.assign(text, size);
    key_line_ = line();
    return true;
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  Json take() { return std::move(root_); }
  /// The line of the innermost bracket that is still open; 0 if none is.
  std::uint32_t open_line() const { return open_.empty() ? 0 : open_.back().line(); }

 private:
  std::uint32_t line() {
    line_ += line_at(text_.substr(counted_), stream_.Tell() - counted_) - 1;
    counted_ = stream_.Tell();
    return line_;
  }

  Json here(Json value) {
    const bool member = !open_.empty() && open_.back().is(Kind::kObject);
    return std::move(value).placed(member ? key_ : "", member ? key_line_ : line());
  }

  bool add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else {
      open_.back().push(std::move(value));
    }
    return true;
  }

  bool open(Json container) {
    if (open_.size() == Json::kMaxDepth) return false;
    open_.push_back(here(std::move(container)));
    return true;
  }

  bool close() {
    Json container = std::move(open_.back());
    open_.pop_back();
    return add(std::move(container));
  }

  std::string_view text_;
  const rapidjson::MemoryStream& stream_;
  std::size_t counted_ = 0;
  std::uint32_t line_ = 1;
  std::string key_;
  std::uint32_t key_line_ = 0;
  std::vector<Json> open_;
  Json root_;
};

/// The fix for habits from other formats, told by the text at which the parser stopped.
std::string_view foreign_syntax(std::string_view rest) {
  if (rest.starts_with('#') || rest.starts_with(';')) return "comments start with //";
  if (rest.starts_with("```")) return "remove the ``` lines around the JSON";
  if (rest.starts_with('\'')) return "use double quotes, not single ones";
  if (rest.starts_with("\u201c") || rest.starts_with("\u201d")) return "use straight double quotes, not curly ones";
  if (rest.starts_with('=')) return "put a colon, not =, between a key and its value";
  return {};
}

std::string_view explain(rapidjson::ParseErrorCode code) {
  using namespace rapidjson;
  switch (code) {
    case kParseErrorDocumentRootNotSingular:
      return "the JSON has ended before this; look for a } too many, or a missing { at the start";
    case kParseErrorObjectMissName:
      return "expected a key in double quotes";
    case kParseErrorObjectMissColon:
      return "expected a colon after the key";
    case kParseErrorObjectMissCommaOrCurlyBracket:
      return "expected a comma or } before this";
    case kParseErrorArrayMissCommaOrSquareBracket:
      return "expected a comma or ] before this";
    case kParseErrorStringMissQuotationMark:
    case kParseErrorStringEscapeInvalid:
    case kParseErrorStringInvalidEncoding:
      return "a string must close on its line, with a backslash in it written \\\\ and a tab \\t";
    case kParseErrorStringUnicodeEscapeInvalidHex:
    case kParseErrorStringUnicodeSurrogateInvalid:
      return "\\u must be followed by the four hex digits of a character; a backslash is written \\\\";
    case kParseErrorNumberTooBig:
      return "the number is too large";
    case kParseErrorUnspecificSyntaxError:
      return "a comment starts with //, or lies between /* and */";
    default:
      return "expected a value; text goes in double quotes, and true, false and null are in lower case";
  }
}

TextError syntax_error(std::string_view text, std::string_view as_written, const rapidjson::ParseResult& result,
                       std::uint32_t open_line) {
  const std::size_t at = std::min(result.Offset(), text.size());
  const std::uint32_t line = line_at(text, at);
  if (result.Code() == rapidjson::kParseErrorDocumentEmpty) return {line, "there is no JSON here: it is empty"};
  if (result.Code() == rapidjson::kParseErrorTermination) {
    return {line, fmt::format("brackets are nested more than {} levels deep", Json::kMaxDepth)};
  }
  if (at == text.size()) {
    if (result.Code() == rapidjson::kParseErrorUnspecificSyntaxError) return {line, "a comment lacks its closing */"};
    if (open_line != 0) return {line, fmt::format("the text ends early; close what line {} opens", open_line)};
  }
  for (std::uint32_t skipped = 1; skipped < line; ++skipped) as_written.remove_prefix(as_written.find('\n') + 1);
  const std::string_view whole_line = as_written.substr(0, as_written.find('\n'));
  const std::string_view fix = foreign_syntax(text.substr(at));
  return {line, fmt::format("not valid JSON, in `{}`: {}", excerpt(trim(whole_line)),
                            fix.empty() ? explain(result.Code()) : fix)};
}

template <class Writer>
void write(const Json& value, Writer& writer) {
  const auto size = [](const std::string& text) { return static_cast<rapidjson::SizeType>(text.size()); };
  switch (value.kind()) {
    case Kind::kNull:
      writer.Null();
      break;
    case Kind::kBoolean:
    case Kind::kNumber:
      writer.RawValue(value.text().data(), value.text().size(), rapidjson::kNumberType);
      break;
    case Kind::kString:
      writer.String(value.text().data(), size(value.text()));
      break;
    case Kind::kArray:
      writer.StartArray();
      for (const Json& item : value.children()) write(item, writer);
      writer.EndArray();
      break;
    case Kind::kObject:
      writer.StartObject();
      for (const Json& member : value.children()) {
        writer.Key(member.key().data(), size(member.key()));
        write(member, writer);
      }
      writer.EndObject();
      break;
  }
}

template <class Number>
std::optional<Number> read_number(const Json& value) {
  Number number{};
  const std::string& text = value.text();
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (!value.is(Kind::kNumber) || error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

Json::Json(double value) : Json(std::isfinite(value) ? Json(Kind::kNumber, fmt::format("{}", value)) : Json()) {}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object(Kind::kObject, {});
  for (const auto& [key, value] : members) object.set(key, value);
  return object;
}

Json Json::parse(std::string_view text, std::optional<std::string_view> as_written) {
  constexpr unsigned kFlags =
      rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNumbersAsStringsFlag;
  // RapidJSON would take a zero byte for the end of the text.
  if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
    throw TextError(line_at(text, at), "there is a zero byte here; the file is damaged, or is not text");
  }
  rapidjson::MemoryStream stream(text.data(), text.size());
  Builder builder(text, stream);
  // The parser recurses, but no deeper than the builder lets it.
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, builder);
  if (result.IsError()) throw syntax_error(text, as_written.value_or(text), result, builder.open_line());
  return builder.take();
}

std::optional<double> Json::number() const { return read_number<double>(*this); }

std::uint64_t Json::count() const { return read_number<std::uint64_t>(*this).value_or(0); }

const Json* Json::find(std::string_view key) const {
  const auto member = std::ranges::find(children_, key, &Json::key_);
  return is(Kind::kObject) && member != children_.end() ? &*member : nullptr;
}

const Json& Json::operator[](std::string_view key) const {
  // Never destroyed, since the plugin's threads may outlive the process's static destructors.
  static const Json* const nothing = new Json;
  const Json* member = find(key);
  return *(member != nullptr ? member : nothing);
}

Json& Json::set(std::string_view key, Json value) {
  value.key_ = key;
  const auto member = std::ranges::find(children_, key, &Json::key_);
  if (member == children_.end()) return push(std::move(value));
  *member = std::move(value);
  return *this;
}

Json& Json::push(Json child) {
  children_.push_back(std::move(child));
  return *this;
}

Json Json::placed(std::string key, std::uint32_t line) && {
  key_ = std::move(key);
  line_ = line;
  return std::move(*this);
}

std::string Json::dump() const {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
  write(*this, writer);
  return buffer.GetString();
}

std::string Json::dump_indented() const {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(buffer);
  writer.SetIndent(' ', 2);
  write(*this, writer);
  return buffer.GetString();
}

}  // namespace quarry::config
