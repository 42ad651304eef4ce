#include "omlite/ops/tensor/sizes.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Iota::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 0));
  return OneOutput({DataType::kI64, {count}});
}

Result<ValueTypes> SizeValues::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 0));
  return OneOutput({DataType::kI64, {std::ssize(sizes)}});
}

Result<ValueTypes> Size::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireType("the size", inputs[0], {DataType::kI64, {}}));
  if (variable.variable() == nullptr || !variable.depends_on_data())
    return Invalid("{} is no variable from data", ToString(variable));
  return ValueTypes{};
}

}  // namespace omlite::ops
