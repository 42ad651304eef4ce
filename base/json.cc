#include "omlite/base/json.h"

#include <nlohmann/json.hpp>

#include "omlite/base/text.h"

namespace omlite {
namespace {

constexpr int kDeepestJson = 64;

// An ordered_json would take quadratic time to read a large object.
Result<Json> FromLibrary(const nlohmann::json& json, int depth) {
  if (depth > kDeepestJson)
    return Errorf(Code::kInvalidArgument, "it nests over %d levels deep", kDeepestJson);
  if (json.is_boolean()) return Json(json.get<bool>());
  if (json.is_string()) return Json(json.get<std::string>());
  if (json.is_number_unsigned() ? json.get<uint64_t>() <= INT64_MAX : json.is_number_integer())
    return Json(json.get<int64_t>());
  if (json.is_number()) return Json(json.get<double>());
  if (!json.is_structured()) return Json();
  Json value = json.is_array() ? Json::Array() : Json::Object();
  for (auto item = json.begin(); item != json.end(); ++item) {
    OMLITE_ASSIGN(value.items.emplace_back(), FromLibrary(*item, depth + 1));
    if (json.is_object()) value.items.back().key = item.key();
  }
  return value;
}

nlohmann::ordered_json ToLibrary(const Json& value) {
  using enum Json::Kind;
  if (value.kind == kNull) return nullptr;
  if (value.kind == kBool) return value.integer == 1;
  if (value.kind == kText) return value.text;
  if (value.integer) return *value.integer;
  if (value.kind == kNumber) return value.number;
  auto json = value.kind == kArray ? nlohmann::ordered_json::array() : nlohmann::ordered_json::object();
  for (const Json& item : value.items)
    (value.kind == kArray ? json.emplace_back() : json[item.key]) = ToLibrary(item);
  return json;
}

std::string Dump(const Json& value, int indent, bool as_ascii) {
  return ToLibrary(value).dump(indent, ' ', as_ascii, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace

Result<Json> Json::Parse(std::string_view bytes) {
  OMLITE_ASSIGN(const std::string decoded, DecodeText(bytes));
  try {
    return FromLibrary(nlohmann::json::parse(decoded), 0);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view reason = error.what();
    return Errorf(Code::kInvalidArgument, "it is not JSON:%s", reason.data() + (reason.find(']') + 1));
  }
}

Json Json::Object() {
  Json object;
  object.kind = Kind::kObject;
  return object;
}

Json Json::Array() {
  Json array;
  array.kind = Kind::kArray;
  return array;
}

const Json& Json::operator[](std::string_view name) const {
  static const auto* const absent = new Json;
  for (const Json& item : items)
    if (item.key == name) return item;
  return *absent;
}

Json& Json::Set(std::string_view name, Json value) {
  value.key = name;
  const auto old = std::ranges::find(items, name, &Json::key);
  (old == items.end() ? items.emplace_back() : *old) = std::move(value);
  return *this;
}

Json& Json::Append(Json value) {
  items.push_back(std::move(value));
  return *this;
}

std::string Json::Line(bool as_ascii) const { return Dump(*this, -1, as_ascii); }

std::string Json::Text() const { return Dump(*this, 2, /*as_ascii=*/true) + '\n'; }

}  // namespace omlite
