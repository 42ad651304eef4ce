#pragma once

// JSON, to read and to write. Only json.cc sees nlohmann-json, which is slow to compile. It is no part of the
// runtime.

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/base/result.h"

namespace omlite {

struct Json {
  enum class Kind : uint8_t { kNull, kBool, kNumber, kText, kArray, kObject };

  Json() = default;
  Json(bool value) : kind(Kind::kBool), integer(value ? 1 : 0) {}
  Json(std::integral auto value) : kind(Kind::kNumber), integer(value), number(static_cast<double>(value)) {}
  Json(double value) : kind(Kind::kNumber), number(value) {}
  Json(std::string_view value) : kind(Kind::kText), text(value) {}
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(const char* value) : Json(std::string_view(value)) {}

  /// From a file's bytes. Fails with kInvalidArgument, naming the line and column.
  static Result<Json> Parse(std::string_view bytes);
  static Json Object();
  static Json Array();
  template <typename Range>
  static Json ArrayOf(const Range& items) {
    Json array = Array();
    for (const auto& item : items) array.Append(item);
    return array;
  }

  /// A null value if there is no such member.
  const Json& operator[](std::string_view name) const;
  /// Members are written in the order in which they were first set.
  Json& Set(std::string_view name, Json value);
  Json& Append(Json value);

  /// One line with no line feed. Bytes that are not UTF-8 become U+FFFD. Plain ASCII is safe on a terminal.
  std::string Line(bool as_ascii = true) const;
  /// Indented plain ASCII, with a line feed at its end.
  std::string Text() const;

  Kind kind = Kind::kNull;
  std::string key;                 ///< Its name in the object that holds it.
  std::optional<int64_t> integer;  ///< Of a whole number, or of a boolean.
  double number = 0;
  std::string text;
  std::vector<Json> items;  ///< Of an array or object.
};

}  // namespace omlite
