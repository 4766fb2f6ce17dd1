// A JSON tree whose values remember their lines, read and written by RapidJSON.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace quarry::config {

/// What is wrong with a text, and on which line. Line 0 is no line in particular.
class TextError : public std::runtime_error {
 public:
  TextError(std::uint32_t line, const std::string& what) : std::runtime_error(what), line_(line) {}
  std::uint32_t line() const { return line_; }

 private:
  std::uint32_t line_;
};

class Json {
 public:
  enum class Kind { kNull, kBoolean, kNumber, kString, kArray, kObject };
  static constexpr std::size_t kMaxDepth = 32;

  Json() = default;
  Json(Kind kind, std::string text) : kind_(kind), text_(std::move(text)) {}
  Json(std::string text) : Json(Kind::kString, std::move(text)) {}
  Json(std::string_view text) : Json(std::string(text)) {}
  Json(const char* text) : Json(std::string(text)) {}
  Json(bool value) : Json(Kind::kBoolean, value ? "true" : "false") {}
  Json(std::integral auto value) : Json(Kind::kNumber, std::to_string(value)) {}
  /// Null if the value is not finite.
  Json(double value);
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  static Json array() { return {Kind::kArray, {}}; }
  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});

  /// Takes comments and trailing commas, and keeps repeated keys. Throws TextError, with the likely fix.
  /// If `text` was made from another with the same lines, an error quotes that one, `as_written`.
  static Json parse(std::string_view text, std::optional<std::string_view> as_written = {});

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  /// Whether this is anything but null.
  explicit operator bool() const { return kind_ != Kind::kNull; }

  /// A string's contents, or a number or boolean as it was written. Empty for the other kinds.
  const std::string& text() const { return text_; }
  bool is_true() const { return is(Kind::kBoolean) && text_ == "true"; }
  /// Nothing unless this is a number.
  std::optional<double> number() const;
  /// Exact; 0 unless this is a number in plain digits that fits.
  std::uint64_t count() const;

  /// An array's items or an object's members, in order.
  const std::vector<Json>& children() const { return children_; }
  /// A member's name.
  const std::string& key() const { return key_; }
  /// Of a member's name, or else of the value. 0 if it was not parsed.
  std::uint32_t line() const { return line_; }

  /// The first member of that name, or a null pointer.
  const Json* find(std::string_view key) const;
  /// The first member of that name, or null; so a chain of look-ups needs one test, at its end.
  const Json& operator[](std::string_view key) const;

  /// Replaces or adds a member of an object.
  Json& set(std::string_view key, Json value);
  /// Adds to the end of an array or object, with whatever name the child has.
  Json& push(Json child);
  /// The same value with another name and line.
  Json placed(std::string key, std::uint32_t line) &&;

  /// On one line.
  std::string dump() const;
  std::string dump_indented() const;

 private:
  Kind kind_ = Kind::kNull;
  std::uint32_t line_ = 0;
  std::string key_;
  std::string text_;
  std::vector<Json> children_;
};

}  // namespace quarry::config
