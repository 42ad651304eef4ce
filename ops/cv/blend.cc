#include "omlite/ops/cv/blend.h"

#include <algorithm>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/infer.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::ops {
namespace {

/// Along the last axis, this many lines are turned on their side, so that a gather moves whole vectors.
constexpr int64_t kTurnedLines = 32;

/// Row r of `sums` becomes the blend of the rows of `table` for output `rows.first` + r.
void BlendRows(KernelBuilder& k, const Tile& sums, const Tile& table, const Range& rows) {
  const auto weigh = [&](const Tile& terms, const Scalar& tap) {
    const auto column = [&](size_t input) {
      const Dims& shape = k.input(input).dims();
      return k.input(input).With(Layout::Dense({shape[0], shape[1], 1})).Matrix({tap}).Rows(rows);
    };
    k.Issue(isa::Opcode::kMGather, {terms, table, column(1)});
    Compute(k, isa::Opcode::kTMul, terms, {terms, column(2)});
  };
  weigh(sums, 0);
  k.For(k.input(1).dims()[0] - 1, [&](const Scalar& tap) {
    const Tile terms = TemporaryLike(k, sums);
    weigh(terms, tap + 1);
    Compute(k, isa::Opcode::kTAdd, sums, {sums, terms});
  });
}

void BlendLines(KernelBuilder& k, const Tile& lines, const Tile& result, const Dim& count,
                const Dim& cycles) {
  const Dim outputs = k.input(1).dims()[1];
  k.Parallel({CeilDiv(count, kTurnedLines)}, cycles, [&](const Scalars& index) {
    const Range own = PartOf(count, kTurnedLines, index[0]);
    const Tile table = k.Temporary(isa::Space::kUb, DataType::kF32, lines.cols, own.count);
    Compute(k, isa::Opcode::kTMov, table, {lines.Rows(own).Transposed()});
    k.ForParts(outputs, VectorTileElements(k, 1, 1) / kTurnedLines, [&](const Range& rows) {
      const Tile sums = k.Temporary(isa::Space::kUb, DataType::kF32, rows.count, own.count);
      BlendRows(k, sums, table, rows);
      Compute(k, isa::Opcode::kTMov, result.Part(own, rows), {sums.Transposed()});
    });
  });
}

}  // namespace

Result<ValueTypes> Blend::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 3));
  OMLITE_TRY(RequireType("the input", inputs[0], {DataType::kF32, inputs[0].shape}));
  OMLITE_TRY(RequireAxis(axis, inputs[0]));
  OMLITE_TRY(RequireIndices(inputs[1]));
  const Dims& taps = inputs[1].shape;
  if (taps.size() != 2 || taps[0].low() < 1)
    return Invalid("the indices are {}, but must have a row for each tap", ToString(inputs[1]));
  OMLITE_TRY(RequireType("the weights", inputs[2], {DataType::kF32, taps}));
  ValueType result = inputs[0];
  result.shape[axis] = taps[1];
  return OneOutput(std::move(result));
}

Result<Tensors> Blend::Evaluate(const Tensors& inputs) const {
  const int64_t outputs = inputs[1].shape()[1];
  Shape column(inputs[0].shape().size() - axis, 1);
  column[0] = outputs;
  Tensors sum;
  for (int64_t tap = 0; tap < inputs[1].shape()[0]; ++tap) {
    const Op row = Slice{{tap, 0}, {1, outputs}, {1, 1}};
    OMLITE_ASSIGN(const Tensors indices, row.Evaluate({inputs[1]}));
    OMLITE_ASSIGN(const Tensors weights, row.Evaluate({inputs[2]}));
    OMLITE_ASSIGN(const Tensors chosen,
                  Op(Gather{axis}).Evaluate({inputs[0], indices[0].Reshaped({outputs})}));
    OMLITE_ASSIGN(Tensors term,
                  Op(Elementwise{Function::kMul}).Evaluate({chosen[0], weights[0].Reshaped(column)}));
    if (tap > 0) {
      OMLITE_ASSIGN(term, Op(Elementwise{Function::kAdd}).Evaluate({sum[0], term[0]}));
    }
    sum = std::move(term);
  }
  return sum;
}

Status Blend::RunsOnCore(const Usage& use) const {
  constexpr int64_t kMostTaps = 1024;
  if (!CoreOf(use.profile).traits().vector_reaches_global)
    return FallsBack("it has no tile program that stages");
  if (use.inputs[1].shape[0].high() > kMostTaps)
    return FallsBack("a sum of more than {} taps would drift", kMostTaps);
  return RequireVectorInput(use);
}

void Blend::Emit(KernelBuilder& k) const {
  const std::span<const Dim> shape = k.input(0).dims();
  const Dim outer = Product(shape.first(axis));
  const Dim inner = Product(shape.subspan(axis + 1));
  const Dim outputs = k.input(1).dims()[1];
  const Dim cycles = outer * outputs * k.input(1).dims()[0] * (1 + FloorDiv(inner, 2));
  if (inner == 1 && outer.high() >= 4 &&
      shape[axis].high() * kTurnedLines * SizeOf(DataType::kF32) <= k.capacity(isa::Space::kUb) / 2) {
    const auto as_lines = [&](const GlobalTensor& tensor) {
      return tensor.With(Layout::Dense({outer, tensor.dims()[axis]})).Matrix();
    };
    return BlendLines(k, as_lines(k.input(0)), as_lines(k.output()), outer, cycles);
  }
  const auto around = [&](const GlobalTensor& tensor) {
    return tensor.With(Layout::Dense({outer, tensor.dims()[axis], inner}));
  };
  const TileSize size = FitTile(outputs, inner, VectorTileElements(k, 1, 1));
  k.Parallel({outer, CeilDiv(outputs, size.rows), CeilDiv(inner, size.cols)}, cycles,
             [&](const Scalars& index) {
               const Range rows = PartOf(outputs, size.rows, index[1]);
               const Range cols = PartOf(inner, size.cols, index[2]);
               BlendRows(k, around(k.output()).Matrix({index[0]}).Part(rows, cols),
                         around(k.input(0)).Matrix({index[0]}).Cols(cols), rows);
             });
}

}  // namespace omlite::ops
