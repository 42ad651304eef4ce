#include "omlite/ops/builder/requirements.h"

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/narrow_types.h"

namespace omlite::ops {

Status RequireTileable(const Usage& use) {
  for (const ValueTypes* types : {&use.inputs, &use.outputs}) {
    for (const ValueType& type : *types) {
      if (type.count() == 0) return FallsBack("an operand is empty");
      if (type.count().high() > INT32_MAX) return FallsBack("an operand has 2^31 elements or more");
    }
  }
  return Ok();
}

Status RequireVectorInput(const Usage& use) {
  const DataType type = use.inputs[0].dtype;
  if ((type != DataType::kF32 && !IsHalf(type)) || !use.profile.vector_has(DataType::kF32))
    return FallsBack("it has no tile program for {}", Name(type));
  return RequireTileable(use);
}

Status CannotMultiply(const Usage& use) {
  return FallsBack("the Cube does not multiply {} by {}", Name(use.inputs[0].dtype),
                   Name(use.inputs[1].dtype));
}

Status RequireCubeInput(const Usage& use, const Dim& depth, int64_t zero_point) {
  const DataType type = use.inputs[0].dtype;
  if (type != DataType::kF32 && !IsHalf(type) && !IsByte(type)) return CannotMultiply(use);
  OMLITE_TRY(CoreOf(use.profile).RequireProduct(use, depth, zero_point));
  return RequireTileable(use);
}

Status RequireCountable(const Profile& profile, const Dim& count) {
  return count.is_fixed() || profile.has(isa::Opcode::kTIota)
             ? Ok()
             : FallsBack("the profile cannot divide by an open size");
}

std::optional<Layout> AsRows(const Layout& layout, const Dims& shape) {
  std::optional<Layout> view = layout.Reshaped(shape);
  return view && (shape.back() == 1 || view->strides.back() == 1) ? view : std::nullopt;
}

}  // namespace omlite::ops
