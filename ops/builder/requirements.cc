#include "omlite/ops/builder/requirements.h"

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

Status RequireCubeInput(const Usage& use, const Dim& depth, int64_t zero_point) {
  const Profile& profile = use.profile;
  const DataType a = use.inputs[0].dtype;
  const DataType b = use.inputs[1].dtype;
  const bool known = use.constants.size() > 1 && use.constants[1];
  // In place, halves are widened for the product of f32, and bytes go through tmatmul_bytes.
  bool multiplies = a == b && profile.cube_has(profile.in_place && IsHalf(a) ? DataType::kF32 : a);
  if (profile.in_place && IsByte(a))
    multiplies = b == DataType::kI8 && profile.has(isa::Opcode::kTMatMulBytes);
  if (!multiplies || (a != DataType::kF32 && !IsHalf(a) && !IsByte(a)))
    return FallsBack("the Cube does not multiply {} by {}", Name(a), Name(b));
  if (depth.low() < 1 && !profile.in_place) return FallsBack("its depth may be 0");
  if (zero_point != 0 && !profile.in_place) return FallsBack("the Cube takes no zero point");
  const int64_t room = std::min(profile.buffer(isa::Space::kL1).bytes, profile.buffer(isa::Space::kUb).bytes);
  if (profile.in_place && (IsHalf(a) || !known) && depth.high() > room / 128) {
    return FallsBack("a depth of {} does not fit the local buffers", depth.high());
  }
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
