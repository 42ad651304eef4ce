#include "omlite/tools/cli/json.h"

#include <nlohmann/json.hpp>

namespace omlite::tools {

struct Json::Value {
  nlohmann::ordered_json json;

  static std::unique_ptr<Value> Of(nlohmann::ordered_json json) {
    auto value = std::make_unique<Value>();
    value->json = std::move(json);
    return value;
  }
};

Json::Json(std::unique_ptr<Value> value) : value_(std::move(value)) {}
Json::Json() : Json(Value::Of(nullptr)) {}
Json::Json(bool value) : Json(Value::Of(value)) {}
Json::Json(int64_t value) : Json(Value::Of(value)) {}
Json::Json(double value) : Json(Value::Of(value)) {}
Json::Json(std::string_view text) : Json(Value::Of(text)) {}
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::Object() { return Json(Value::Of(nlohmann::ordered_json::object())); }
Json Json::Array() { return Json(Value::Of(nlohmann::ordered_json::array())); }

Json& Json::Set(std::string_view key, Json value) {
  value_->json[std::string(key)] = std::move(value.value_->json);
  return *this;
}

Json& Json::Append(Json value) {
  value_->json.push_back(std::move(value.value_->json));
  return *this;
}

std::string Json::Text(int indent) const {
  return value_->json.dump(indent, ' ', /*ensure_ascii=*/true,
                           nlohmann::ordered_json::error_handler_t::replace) +
         '\n';
}

}  // namespace omlite::tools
