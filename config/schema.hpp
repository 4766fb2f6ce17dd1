// node.schema.json, applied to what people write.
//
// A stock validator would refuse "CUDA" and "4", and knows neither lines nor likely fixes, so this reads the few
// keywords that the schema uses, and two of its own: "x-units" may follow a number, and "x-mistakes" are wrong names
// for a key.
#pragma once

#include <string>
#include <string_view>

#include "config/json.hpp"

namespace quarry::config {

class Schema {
 public:
  Schema();

  /// A whole file's `mining` section, as check_section gives it. Other sections are not looked at.
  Json check_file(const Json& file) const;

  /// The section with each value in its plain spelling, and still on its line. Throws TextError.
  Json check_section(const Json& section) const;

  bool knows_kernel(std::string_view id) const;

 private:
  Json root_;
};

/// The fault of `value`, whose keys from the top of the file are `path`.
TextError fault(const Json& value, std::string_view path, std::string_view problem);

}  // namespace quarry::config
