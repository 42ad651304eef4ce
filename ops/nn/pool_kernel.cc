#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/window_stage.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/sliding.h"

namespace omlite::ops {

Status Pool::RunsOnCore(const Usage& use) const {
  OMLITE_TRY(kind == Kind::kMax && IsByte(use.inputs[0].dtype) ? RequireTileable(use)
                                                               : RequireVectorInput(use));
  if (kind == Kind::kSum) OMLITE_TRY(RequireSteadyWindowSum(use.profile, isa::Opcode::kTWindowSum, kernel));
  return RequireImages(window, kernel);
}

bool Pool::Accepts(const Usage& /*use*/, size_t /*operand*/, const Layout& layout) const {
  return AsRows(layout, ImageShape(layout.shape)).has_value();
}

void Pool::Emit(KernelBuilder& k) const {
  const isa::Opcode opcode = kind == Kind::kMax ? isa::Opcode::kTWindowMax : isa::Opcode::kTWindowSum;
  const WindowView all = AllWindows(window, kernel, k.input(0).dims(), k.output().dims());
  ForChannelTiles(k, all, [&](const Scalar& image, const WindowView& windows, const Range& channels) {
    PoolWindows(k, opcode, AsImages(k.output()).Matrix({image}).Part(windows.Pixels(), channels),
                AsImages(k.input(0)).Matrix({image}).Cols(channels), windows);
  });
}

}  // namespace omlite::ops
