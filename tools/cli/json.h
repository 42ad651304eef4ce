#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace omlite::tools {

/// A JSON value to write out. Only json.cc sees nlohmann-json, which is slow to compile.
class Json {
 public:
  Json();  ///< null
  Json(bool value);
  Json(int64_t value);
  Json(std::integral auto value) : Json(static_cast<int64_t>(value)) {}
  Json(double value);
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(Json&& other) noexcept;
  Json& operator=(Json&& other) noexcept;
  ~Json();

  static Json Object();
  static Json Array();
  template <typename Range>
  static Json ArrayOf(const Range& items) {
    Json array = Array();
    for (const auto& item : items) array.Append(item);
    return array;
  }

  /// An object's keys keep the order in which they were set.
  Json& Set(std::string_view key, Json value);
  Json& Append(Json value);

  /// Plain ASCII, so it is safe on a terminal, with a line feed at its end. Bytes that are not UTF-8 become
  /// U+FFFD. An `indent` of -1 gives one line.
  std::string Text(int indent = 2) const;

 private:
  struct Value;
  explicit Json(std::unique_ptr<Value> value);

  std::unique_ptr<Value> value_;
};

}  // namespace omlite::tools
