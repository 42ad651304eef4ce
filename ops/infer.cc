#include "omlite/ops/infer.h"

namespace omlite::ops {

Status RequireInputs(const ValueTypes& inputs, size_t count) {
  if (inputs.size() == count) return Ok();
  return Invalid("it takes {} input{}, not {}", count, count == 1 ? "" : "s", inputs.size());
}

Status RequireMinRank(std::string_view what, const ValueType& type, int64_t rank) {
  if (type.rank() >= rank) return Ok();
  return Invalid("{} is {}, but must have rank {} or more", what, ToString(type), rank);
}

Status RequireAxis(int64_t axis, const ValueType& type) {
  return axis >= 0 && axis < type.rank() ? Ok() : Invalid("{} has no axis {}", ToString(type), axis);
}

Status RequireFloat(std::string_view what, const ValueType& type) {
  return IsFloat(type.dtype) ? Ok() : Invalid("{} is {}, but must hold floats", what, ToString(type));
}

Status RequireNumbers(std::string_view what, const ValueType& type) {
  return type.dtype != DataType::kBool ? Ok()
                                       : Invalid("{} is {}, but must hold numbers", what, ToString(type));
}

Status RequireIndices(const ValueType& type) {
  if (type.dtype == DataType::kI32 || type.dtype == DataType::kI64) return Ok();
  return Invalid("the indices are {}, but must be i32 or i64", ToString(type));
}

Status RequireType(std::string_view what, const ValueType& type, const ValueType& wanted) {
  return type == wanted ? Ok() : Invalid("{} is {}, but must be {}", what, ToString(type), ToString(wanted));
}

Result<ValueTypes> OneOutput(ValueType type) {
  OMLITE_TRY(Validate(type));
  return ValueTypes{std::move(type)};
}

}  // namespace omlite::ops
