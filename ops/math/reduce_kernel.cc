#include <algorithm>

#include <cmath>
#include "omlite/ops/builder/axes.h"
#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/math/reduce.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

struct Reduction {
  Opcode along_rows;
  Opcode along_columns;
  Opcode combine;
  float of_nothing;
};

Reduction ReductionFor(Reduce::Kind kind) {
  if (kind == Reduce::Kind::kMax) return {Opcode::kTRowMax, Opcode::kTColMax, Opcode::kTMax, -INFINITY};
  if (kind == Reduce::Kind::kMin) return {Opcode::kTRowMin, Opcode::kTColMin, Opcode::kTMin, INFINITY};
  return {Opcode::kTRowSum, Opcode::kTColSum, Opcode::kTAdd, 0};
}

/// The input and the output, which repeats along the reduced axes, as [others..., kept, reduced].
GlobalTensors KeptByReduced(const KernelBuilder& k) {
  GlobalTensors tensors =
      MergeAxes({k.input(0), k.output().With(k.output().layout.Broadcast(k.input(0).dims()))});
  // Two axes of size 1 make sure that there is one of each kind.
  for (GlobalTensor& tensor : tensors) {
    tensor.layout.shape.insert(tensor.layout.shape.begin(), {1, 1});
    tensor.layout.strides.insert(tensor.layout.strides.begin(), {1, 0});
  }
  size_t kept = 0;
  size_t reduced = 1;
  for (size_t axis = 2; axis < tensors[0].dims().size(); ++axis) {
    if (tensors[0].dims()[axis].high() > 1) (tensors[1].layout.strides[axis] == 0 ? reduced : kept) = axis;
  }
  return WithLastAxes(std::move(tensors), kept, reduced);
}

/// Combines into `out` what `term` computes for each of `steps`. That goes by a tree, so that a sum does not
/// drift.
void Combine(KernelBuilder& k, Opcode combine, const Tile& out, const Range& steps,
             const std::function<void(const Tile&, const Scalar&)>& term) {
  constexpr int64_t kBranches = 64;
  if (steps.count.Is(1)) return term(out, steps.first);
  int64_t span = 1;
  while (span * kBranches < steps.count.high()) span *= kBranches;
  k.ForParts(steps.count, span, [&](const Range& part) {
    const Tile partial = TemporaryLike(k, out);
    Combine(k, combine, partial, {steps.first + part.first, span == 1 ? 1 : part.count}, term);
    k.If(
        Less(part.first, 1), [&] { Compute(k, Opcode::kTMov, out, {partial}); },
        [&] { Compute(k, combine, out, {out, partial}); });
  });
}

}  // namespace

Status Reduce::RunsOnCore(const Usage& use) const {
  if (kind == Kind::kProduct) return FallsBack("it has no tile program for products");
  Dim terms = 1;
  for (const int64_t axis : axes) terms *= use.inputs[0].shape[axis];
  if (kind == Kind::kMean) OMLITE_TRY(RequireCountable(use.profile, terms));
  return RequireVectorInput(use);
}

void Reduce::Emit(KernelBuilder& k) const {
  const GlobalTensors tensors = KeptByReduced(k);
  const Layout& in = tensors[0].layout;
  const size_t others = in.shape.size() - 2;
  const Dim& kept = in.shape[others];
  const Dim& reduced = in.shape[others + 1];
  // The other axes are either a part of the grid or steps of one result.
  Dims grid(others, 1);
  Dims steps(others, 1);
  for (size_t axis = 0; axis < others; ++axis)
    (tensors[1].layout.strides[axis] == 0 ? steps : grid)[axis] = in.shape[axis];

  // Tiles lie as memory does: the reduced axis is their rows unless it is the contiguous one.
  const bool down =
      kept != 1 && (reduced == 1 || in.strides[others].typical() < in.strides[others + 1].typical());
  const int64_t elements = VectorTileElements(k, 1, CoreOf(k).traits().lowers ? 2 : 0);
  const TileSize fit =
      down ? FitTile(reduced, EvenPart(kept.high(), 128, 8), elements) : FitTile(kept, reduced, elements);
  const int64_t kept_part = down ? fit.cols : fit.rows;
  const int64_t reduced_part = down ? fit.rows : fit.cols;
  const auto oriented = [&](const Tile& tile) { return down ? tile.Transposed() : tile; };
  const Reduction how = ReductionFor(kind);
  const Opcode fold = down ? how.along_columns : how.along_rows;
  grid.push_back(CeilDiv(kept, kept_part));

  k.Parallel(grid, FloorDiv(Product(in.shape), 4), [&](const Scalars& index) {
    const Range kept_range = PartOf(kept, kept_part, index.back());
    Tile target = oriented(tensors[1].Matrix(Leading(index, 1)).Part(kept_range, {0, 1}));
    if (!down) target.col_stride = 1;
    WriteFloats(k, target, [&](const Tile& out) {
      const Dim parts = CeilDiv(reduced, reduced_part);
      const Dim terms = Product(steps) * reduced;
      k.If(Less(Scalar(terms), 1), [&] { Compute(k, Opcode::kTMov, out, {Tile::Value(how.of_nothing)}); });
      Combine(k, how.combine, out, {0, Product(steps) * parts}, [&](const Tile& partial, const Scalar& step) {
        Scalars at = Leading(index, 1);
        Scalar rest = step / parts;
        for (size_t axis = others; axis-- > 0; rest = rest / steps[axis])
          at[axis] = at[axis] + (rest % steps[axis]);
        const Tile source =
            oriented(tensors[0].Matrix(at).Part(kept_range, PartOf(reduced, reduced_part, step % parts)));
        Read(k, {source}, [&](const Tiles& part) { Compute(k, fold, partial, part); });
      });
      if (kind == Kind::kMean) Compute(k, Opcode::kTDiv, out, {out, AsValue(k, terms)});
    });
  });
}

}  // namespace omlite::ops
