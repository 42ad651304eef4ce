#include "omlite/ascend/acl/json.h"

#include <nlohmann/json.hpp>

#include "omlite/base/text.h"

namespace omlite::acl {
namespace {

constexpr int kDeepestJson = 64;

Result<JsonValue> ConvertJson(const nlohmann::json& json, int depth) {
  using enum JsonValue::Kind;
  if (depth > kDeepestJson)
    return Errorf(Code::kInvalidArgument, "it nests over %d levels deep", kDeepestJson);
  if (json.is_boolean()) return JsonValue{.kind = kBool, .integer = json.get<bool>() ? 1 : 0};
  if (json.is_string()) return JsonValue{.kind = kText, .text = json.get<std::string>()};
  if (json.is_number()) {
    JsonValue value{.kind = kNumber, .number = json.get<double>()};
    if (json.is_number_unsigned() ? json.get<uint64_t>() <= INT64_MAX : json.is_number_integer())
      value.integer = json.get<int64_t>();
    return value;
  }
  if (!json.is_structured()) return JsonValue{};
  JsonValue value{.kind = json.is_array() ? kArray : kObject};
  for (auto item = json.begin(); item != json.end(); ++item) {
    OMLITE_ASSIGN(value.items.emplace_back(), ConvertJson(*item, depth + 1));
    if (json.is_object()) value.items.back().key = item.key();
  }
  return value;
}

}  // namespace

const JsonValue& JsonValue::operator[](std::string_view name) const {
  static const auto* const absent = new JsonValue;
  for (const JsonValue& item : items)
    if (item.key == name) return item;
  return *absent;
}

Result<JsonValue> ParseJson(std::string_view text) {
  OMLITE_ASSIGN(const std::string decoded, DecodeText(text));
  try {
    return ConvertJson(nlohmann::json::parse(decoded), 0);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view reason = error.what();
    return Errorf(Code::kInvalidArgument, "it is not JSON:%s", reason.data() + (reason.find(']') + 1));
  }
}

std::string QuoteJson(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

}  // namespace omlite::acl
