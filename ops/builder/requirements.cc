#include "omlite/ops/builder/requirements.h"

namespace omlite::ops {

Status RequireTileable(const Signature& use) {
  for (const Types* types : {&use.inputs, &use.outputs}) {
    for (const TensorType& type : *types) {
      if (type.count() == 0) return FallsBack("an operand is empty");
      if (type.count() > INT32_MAX) return FallsBack("an operand has 2^31 elements or more");
    }
  }
  return Ok();
}

Status RequireVectorInput(const Signature& use) {
  const DataType type = use.inputs[0].dtype;
  if (type != DataType::kF32 || !use.profile.vector_has(type))
    return FallsBack("it has no tile program for {}", Name(type));
  return RequireTileable(use);
}

Status RequireCubeInput(const Signature& use) {
  if (!use.profile.cube_has(use.inputs[0].dtype))
    return FallsBack("the Cube does not multiply {}", Name(use.inputs[0].dtype));
  if (use.inputs[0].dtype == DataType::kF32) return RequireVectorInput(use);
  if (use.inputs[0].dtype != use.inputs[1].dtype || use.profile.in_place)
    return FallsBack("it has no tile program for {} by {}", Name(use.inputs[0].dtype),
                     Name(use.inputs[1].dtype));
  return RequireTileable(use);
}

std::optional<Layout> AsRows(const Layout& layout, const Shape& shape) {
  std::optional<Layout> view = layout.Reshaped(shape);
  return view && (shape.back() == 1 || view->strides.back() == 1) ? view : std::nullopt;
}

}  // namespace omlite::ops
