// Arithmetic on tensors sized by data. Where an operator looks along a ragged axis, the padding is first set
// to a value that cannot change the result.

#include <algorithm>
#include <limits>

#include "omlite/importers/rows/operands.h"
#include "omlite/importers/sized/sized_table.h"

namespace omlite::importer {
namespace {

/// The largest or the smallest value of `type`.
Value Extreme(Builder& b, DataType type, bool largest) {
  const double infinity = std::numeric_limits<double>::infinity();
  if (IsFloat(type)) return b.Scalar(type, largest ? infinity : -infinity);
  if (!IsSignedInteger(type)) return b.Cast(b.Index(largest ? -1 : 0), type);
  const int64_t top = std::numeric_limits<int64_t>::max() >> (64 - BitsOf(type));
  return b.Cast(b.Index(largest ? top : -top - 1), type);
}

Value MaskedToLose(Context& c, const Sized& x, const Ints& axes, bool largest_wins) {
  return Masked(c, x, axes, Extreme(c, c.dtype(x.padded), !largest_wins));
}

Extents WithoutAxes(const Extents& extents, const Ints& axes, bool keep) {
  Extents rest;
  for (int64_t axis = 0; axis < std::ssize(extents); ++axis) {
    const bool reduced = std::ranges::count(axes, axis) > 0;
    if (keep || !reduced) rest.push_back(reduced ? std::nullopt : extents[axis]);
  }
  return rest;
}

Values LikeFirst(Context& c) {
  const Sized x = Unwrap(c, 0);
  if (c.op_type() == "CastLike") Unwrap(c, 1);
  return CloseAll(c, RunStatic(c), x.extents);
}

/// For operators that treat each index of the first axis on its own.
Values PerSample(Context& c) {
  const Sized x = Unwrap(c, 0);
  const bool mixes_samples = (c.op_type() == "BatchNormalization" && UsesBatchStatistics(c)) ||
                             (c.op_type() == "Gemm" && c.Flag("transA"));
  RequireStatic(c, x, mixes_samples ? 0 : 1, kMaxRank);
  Values results = RunStatic(c);
  for (Value& result : results) {
    if (result == kOmitted) continue;
    if (c.dim(result, 0) != c.dim(x.padded, 0)) RequireStatic(c, x, 0, 1);
    Extents extents(c.rank(result));
    extents[0] = x.extents[0];
    result = Close(c, {result, extents});
  }
  return results;
}

Values PerRegion(Context& c) {
  Sized regions = Open(c, c.input(1));
  Sized samples = Open(c, c.input(2));
  RequireStatic(c, regions, 1, kMaxRank);
  Match(c, regions, 0, samples, 0);
  c.ReplaceInput(1, Masked(c, regions, 0));
  c.ReplaceInput(2, Masked(c, samples, 0));
  return CloseAll(c, RunStatic(c), {regions.extents[0], std::nullopt, std::nullopt, std::nullopt});
}

Values PerRow(Context& c) {
  const Sized x = Unwrap(c, 0);
  RequireStatic(c, x, Axis(c.Int("axis", -1), c.rank(x.padded)), kMaxRank);
  return CloseAll(c, RunStatic(c), x.extents);
}

Values SizedMatMul(Context& c) {
  std::vector<Sized> factors{Open(c, c.input(0)), Open(c, c.input(1))};
  Sized& a = factors[0];
  Sized& b = factors[1];
  const int64_t a_rank = c.rank(a.padded);
  const int64_t b_rank = c.rank(b.padded);
  Require(a_rank > 0 && b_rank > 0, "a matrix product cannot take a scalar");
  const int64_t b_depth = std::max<int64_t>(b_rank - 2, 0);
  Match(c, a, a_rank - 1, b, b_depth);
  Extents extents = Align(c, factors, 2);
  extents.resize(std::max<size_t>(extents.size(), 2) - 2);
  if (a_rank > 1) extents.push_back(a.extents[a_rank - 2]);
  if (b_rank > 1) extents.push_back(b.extents.back());
  const Value left = Masked(c, a, {a_rank - 1}, 0);
  return {Close(c, {c.MatMul(left, Masked(c, b, {b_depth}, 0)), extents})};
}

Value SizedMean(Context& c, const Sized& x, const Ints& axes, const Shape& shape) {
  const DataType type = c.dtype(x.padded);
  const Value wide = IsFloat(type) ? c.Widen(x.padded) : c.Cast(x.padded, DataType::kI64);
  Value count = c.Index(1);
  for (const int64_t axis : axes) count = c.Mul(count, ExtentOf(c, x, axis));
  const Value sum = c.Reduce(ReduceKind::kSum, Masked(c, {wide, x.extents}, axes, 0), axes);
  return c.Reshape(c.Cast(c.Div(sum, c.Cast(c.Max(count, 1), c.dtype(wide))), type), shape);
}

Values SizedReduction(Context& c) {
  const Sized x = Unwrap(c, 0);
  const Ints axes = ReducedAxes(c, c.rank(x.padded));
  const std::string_view type = c.op_type();
  const bool extreme = type == "ReduceMax" || type == "ReduceMin" || type == "ReduceLogSumExp";
  c.ReplaceInput(0, extreme ? MaskedToLose(c, x, axes, type != "ReduceMin")
                            : Masked(c, x, axes, type == "ReduceProd" ? 1 : 0));
  Value result = RunStatic(c)[0];
  if (type == "ReduceMean") result = SizedMean(c, x, axes, c.shape(result));
  return {Close(c, {result, WithoutAxes(x.extents, axes, c.Flag("keepdims", true))})};
}

Values SizedArgExtreme(Context& c) {
  const Sized x = Unwrap(c, 0);
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(x.padded));
  c.ReplaceInput(0, MaskedToLose(c, x, {axis}, c.op_type() == "ArgMax"));
  // The padding can tie for last place, and then the last real element does too.
  const Value last = c.Max(c.Sub(ExtentOf(c, x, axis), 1), 0);
  return {Close(c, {c.Min(RunStatic(c)[0], last), WithoutAxes(x.extents, {axis}, c.Flag("keepdims", true))})};
}

Values SizedSoftmax(Context& c) {
  const Sized x = Unwrap(c, 0);
  const int64_t rank = c.rank(x.padded);
  const int64_t axis = Axis(c.Int("axis", c.opset() < 13 && rank > 1 ? 1 : -1), rank);
  c.ReplaceInput(0, MaskedToLose(c, x, AxisRange(axis, c.opset() < 13 ? rank : axis + 1), true));
  return CloseAll(c, RunStatic(c), x.extents);
}

Values SizedAccumulation(Context& c) {
  const Sized x = Unwrap(c, 0);
  c.ReplaceInput(0, Masked(c, x, c.op_type() == "CumProd" ? 1 : 0));
  return CloseAll(c, RunStatic(c), x.extents);
}

Values SizedTopK(Context& c) {
  const Sized x = Unwrap(c, 0);
  const int64_t axis = Axis(c.Int("axis", -1), c.rank(x.padded));
  const bool largest = c.Flag("largest", true);
  // NaN sorts above infinity.
  const Value candidates = !largest && IsFloat(c.dtype(x.padded))
                               ? Masked(c, x, {axis}, std::numeric_limits<double>::quiet_NaN())
                               : MaskedToLose(c, x, {axis}, largest);
  const Value k = c.opset() < 10 ? c.Index(c.Int("k")) : Element(c, c.input(1), 0);
  const int64_t bound = UpperBound(c, k, c.dim(x.padded, axis));
  c.ReplaceInput(0, Checked(c, candidates, k, SizeRule::kAtMost, ExtentOf(c, x, axis)));
  if (c.opset() >= 10) c.ReplaceInput(1, c.IndexList({bound}));
  Extents extents = x.extents;
  extents[axis] = Within(c, k, bound);
  return CloseAll(c, RunStatic(c), extents);
}

constexpr std::string_view kFirstAxis = "first axis";

constexpr SizedRow kSizedComputeRows[] = {
    {"ArgMax", SizedArgExtreme},
    {"ArgMin", SizedArgExtreme},
    {"AveragePool", PerSample, kFirstAxis},
    {"BatchNormalization", PerSample, kFirstAxis},
    {"BitCast", LikeFirst},
    {"Cast", LikeFirst},
    {"CastLike", LikeFirst},
    {"Conv", PerSample, kFirstAxis},
    {"ConvTranspose", PerSample, kFirstAxis},
    {"CumProd", SizedAccumulation},
    {"CumSum", SizedAccumulation},
    {"DepthToSpace", PerSample, kFirstAxis},
    {"DequantizeLinear", LikeFirst},
    {"Gemm", PerSample, kFirstAxis},
    {"GlobalAveragePool", PerSample, kFirstAxis},
    {"GlobalMaxPool", PerSample, kFirstAxis},
    {"GroupNormalization", PerSample, kFirstAxis},
    {"Hardmax", SizedSoftmax},
    {"InstanceNormalization", PerSample, kFirstAxis},
    {"LayerNormalization", PerRow, "outer axes"},
    {"LogSoftmax", SizedSoftmax},
    {"MatMul", SizedMatMul},
    {"MaxPool", PerSample, kFirstAxis},
    {"QuantizeLinear", LikeFirst},
    {"RMSNormalization", PerRow, "outer axes"},
    {"ReduceL1", SizedReduction},
    {"ReduceL2", SizedReduction},
    {"ReduceLogSum", SizedReduction},
    {"ReduceLogSumExp", SizedReduction},
    {"ReduceMax", SizedReduction},
    {"ReduceMean", SizedReduction},
    {"ReduceMin", SizedReduction},
    {"ReduceProd", SizedReduction},
    {"ReduceSum", SizedReduction},
    {"ReduceSumSquare", SizedReduction},
    {"Resize", PerSample, kFirstAxis},
    {"RoiAlign", PerRegion, "number of regions"},
    {"Softmax", SizedSoftmax},
    {"SpaceToDepth", PerSample, kFirstAxis},
    {"TopK", SizedTopK, "", 0b10},
};

}  // namespace

SizedRows SizedComputeRows() { return kSizedComputeRows; }

}  // namespace omlite::importer
