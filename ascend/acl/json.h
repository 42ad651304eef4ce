#pragma once

// Reading the small JSON files of Ascend's tools. Only json.cc sees nlohmann-json, which is slow to compile.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/base/result.h"

namespace omlite::acl {

struct JsonValue {
  enum class Kind : uint8_t { kNull, kBool, kNumber, kText, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string key;                 ///< Its name in the object that holds it.
  std::optional<int64_t> integer;  ///< Of a whole number, or of a boolean.
  double number = 0;
  std::string text;
  std::vector<JsonValue> items;  ///< Of an array or object.

  /// A null value if there is no such member.
  const JsonValue& operator[](std::string_view name) const;
};

/// Fails with kInvalidArgument, naming the line and column.
Result<JsonValue> ParseJson(std::string_view text);
/// In quotes, as plain ASCII.
std::string QuoteJson(std::string_view text);

}  // namespace omlite::acl
