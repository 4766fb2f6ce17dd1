// RapidJSON's writer, with nesting by scope and with every value made valid.
#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "plugin/support/text.hpp"

namespace quarry {

/// Writes one JSON value on one line. Text passes through printable(). An empty optional, NaN and infinity give null.
///
///     JsonWriter json;
///     json.object([&] {
///       json.field("name", name);
///       json.key("rates").array([&] { for (double rate : rates) json.value(rate); });
///     });
class JsonWriter {
 public:
  void object(std::invocable auto&& write_fields) {
    writer_.StartObject();
    write_fields();
    writer_.EndObject();
  }

  void array(std::invocable auto&& write_values) {
    writer_.StartArray();
    write_values();
    writer_.EndArray();
  }

  JsonWriter& key(std::string_view name) {
    writer_.Key(name.data(), static_cast<rapidjson::SizeType>(name.size()));
    return *this;
  }

  void field(std::string_view name, const auto& any) { key(name).value(any); }

  void value(std::nullopt_t) { writer_.Null(); }
  void value(double number) { std::isfinite(number) ? writer_.Double(number) : writer_.Null(); }

  void value(std::string_view text) {
    const std::string clean = printable(text);
    writer_.String(clean.data(), static_cast<rapidjson::SizeType>(clean.size()));
  }

  template <std::integral Integer>
  void value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      writer_.Bool(number);
    } else if constexpr (std::signed_integral<Integer>) {
      writer_.Int64(number);
    } else {
      writer_.Uint64(number);
    }
  }

  template <class Value>
  void value(const std::optional<Value>& maybe) {
    maybe ? value(*maybe) : value(std::nullopt);
  }

  std::string str() const { return {buffer_.GetString(), buffer_.GetSize()}; }

 private:
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace quarry
