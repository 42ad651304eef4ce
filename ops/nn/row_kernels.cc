// The tile programs of the operators that normalize each row.

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/log_softmax.h"
#include "omlite/ops/nn/rms_norm.h"
#include "omlite/ops/nn/softmax.h"

namespace omlite::ops {
namespace {

Dims MatrixShape(const Dims& shape) {
  return {Product(std::span(shape).first(shape.size() - 1)), shape.back()};
}

bool IsMatrix(const Layout& layout) { return AsRows(layout, MatrixShape(layout.shape)).has_value(); }

/// The instruction that does all the work on a row, if there is one.
using RowOpcode = std::optional<isa::Opcode>;

bool IsDirect(const Profile& profile, RowOpcode opcode) { return opcode && RunsInPlace(profile, *opcode); }

Status RequireRowFits(const Usage& use, RowOpcode opcode) {
  OMLITE_TRY(RequireVectorInput(use));
  if (IsDirect(use.profile, opcode)) return Ok();
  // Two slots for each operand, a temporary, and the row's statistics.
  const int64_t copies = (2 * (static_cast<int64_t>(use.inputs.size()) + 1)) + 2;
  const int64_t length = use.inputs[0].shape.back().high();
  if (opcode == isa::Opcode::kTRowLayerNorm)
    OMLITE_TRY(RequireCountable(use.profile, use.inputs[0].shape.back()));
  if (copies * RoundUp(length * SizeOf(DataType::kF32), kAlignment) <=
      use.profile.buffer(isa::Space::kUb).bytes)
    return Ok();
  return FallsBack("a row of {} elements does not fit in UB", length);
}

/// Inputs after the first are one row each.
void ForRows(KernelBuilder& k, RowOpcode opcode, const std::function<void(const Tile&, const Tiles&)>& body) {
  const auto matrix = [](const GlobalTensor& tensor) {
    return tensor.With(*tensor.layout.Reshaped(MatrixShape(tensor.dims()))).Matrix();
  };
  const Dims shape = MatrixShape(k.output().dims());
  // Rows that need no local memory are taken by their actual length.
  const bool direct = IsDirect(k.profile(), opcode) && k.input(0).dtype == DataType::kF32;
  const Dim fitting = FloorDiv(VectorTileElements(k, 1, opcode && !CoreOf(k).traits().lowers ? 0 : 2),
                               RoundUp(direct ? shape[1] : shape[1].high(), 8));
  const Dim rows = PairedPart(shape[0], Min(fitting, CeilDiv(shape[0], k.profile().cores)));
  k.Parallel({CeilDiv(shape[0], rows)}, shape[0] * (shape[1] + 40), [&](const Scalars& index) {
    const Range part = PartOf(shape[0], rows, index[0]);
    Tiles sources = {matrix(k.input(0)).Rows(part)};
    for (size_t input = 1; input < k.input_count(); ++input) sources.push_back(matrix(k.input(input)));
    WriteFloats(k, matrix(k.output()).Rows(part),
                [&](const Tile& out) { Read(k, sources, [&](const Tiles& in) { body(out, in); }); });
  });
}

void EmitRows(KernelBuilder& k, isa::Opcode opcode, const Scalars& arguments) {
  ForRows(k, opcode, [&](const Tile& out, const Tiles& in) { Compute(k, opcode, out, in, arguments); });
}

}  // namespace

Status Softmax::RunsOnCore(const Usage& use) const { return RequireRowFits(use, isa::Opcode::kTRowSoftmax); }

bool Softmax::Accepts(const Usage& /*use*/, size_t /*operand*/, const Layout& layout) const {
  return IsMatrix(layout);
}

bool Softmax::MayOverwrite(const Usage& /*use*/, size_t /*input*/) const { return true; }

void Softmax::Emit(KernelBuilder& k) const { EmitRows(k, isa::Opcode::kTRowSoftmax, {}); }

Status LogSoftmax::RunsOnCore(const Usage& use) const {
  return RequireRowFits(use, isa::Opcode::kTRowLogSoftmax);
}

bool LogSoftmax::Accepts(const Usage& /*use*/, size_t /*operand*/, const Layout& layout) const {
  return IsMatrix(layout);
}

void LogSoftmax::Emit(KernelBuilder& k) const { EmitRows(k, isa::Opcode::kTRowLogSoftmax, {}); }

Status LayerNorm::RunsOnCore(const Usage& use) const {
  return RequireRowFits(use, isa::Opcode::kTRowLayerNorm);
}

bool LayerNorm::Accepts(const Usage& /*use*/, size_t /*operand*/, const Layout& layout) const {
  return IsMatrix(layout);
}

bool LayerNorm::MayOverwrite(const Usage& /*use*/, size_t input) const { return input == 0; }

void LayerNorm::Emit(KernelBuilder& k) const {
  EmitRows(k, isa::Opcode::kTRowLayerNorm, {FloatArgument(epsilon)});
}

Status RmsNorm::RunsOnCore(const Usage& use) const {
  return use.inputs[0].shape.back().is_fixed() ? RequireRowFits(use, std::nullopt)
                                               : FallsBack("its rows have an open length");
}

bool RmsNorm::Accepts(const Usage& /*use*/, size_t /*operand*/, const Layout& layout) const {
  return IsMatrix(layout);
}

void RmsNorm::Emit(KernelBuilder& k) const {
  using enum isa::Opcode;
  ForRows(k, std::nullopt, [&](const Tile& out, const Tiles& in) {
    const Tile squares = TemporaryLike(k, out);
    const Tile factors = k.Temporary(isa::Space::kUb, DataType::kF32, out.rows, 1);
    Compute(k, kTMul, squares, {in[0], in[0]});
    Compute(k, kTRowSum, factors, {squares});
    Compute(k, kTAxpy, factors,
            {factors, Tile::Value(1 / static_cast<float>(out.cols.high())), Tile::Value(epsilon)});
    Compute(k, kTSqrt, factors, {factors});
    Compute(k, kTRecip, factors, {factors});
    Compute(k, kTMul, out, {in[0], factors});
    if (in.size() > 1) Compute(k, kTMul, out, {out, in[1]});
  });
}

}  // namespace omlite::ops
