// Convolution and pooling, which the graph does channels-last.

#include <algorithm>

#include "omlite/graph/elements.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/window.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/pool_indices.h"

namespace omlite::importer {
namespace {

Values Convolve(Context& c) {
  const ops::Conv conv = ReadConv(c, c.input(0), c.input(1));
  Value y = c.Emit(conv, {c.ChannelsLast(c.input(0)), ChannelsLastWeight(c, c.input(1))});
  if (c.has_input(2)) y = c.Add(y, c.Reshape(c.input(2), {c.dim(y, -1)}));
  return {c.ChannelsFirst(y)};
}

Values Conv(Context& c) { return AddsBiasApart(c) ? InF32<Convolve>(c) : Convolve(c); }

Value PoolChannelsLast(Context& c, ops::Pool::Kind kind, const PoolWindow& pool, Value x) {
  return c.Emit(ops::Pool{kind, pool.kernel, pool.window}, {c.ChannelsLast(x)});
}

/// Positions in the whole of `x`. Only the order of the spatial axes depends on `column_major`.
Value PlacesOfMaxima(Builder& b, const PoolWindow& pool, Value x, bool column_major) {
  const Dims spatial = SpatialShape(b, x);
  Value places = b.ChannelsFirst(b.Emit(ops::MaxPoolIndices{pool.kernel, pool.window}, {b.ChannelsLast(x)}));
  if (column_major) {
    Ints backwards = AxisRange(0, std::ssize(spatial));
    std::ranges::reverse(backwards);
    const Value numbers = b.Reshape(b.Iota(Product(spatial)), {spatial.rbegin(), spatial.rend()});
    places = b.Gather(b.Flatten(b.Transpose(numbers, backwards)), places, 0);
  }
  const Value planes = b.Reshape(b.Iota(b.dim(x, 0) * b.dim(x, 1)), {b.dim(x, 0), b.dim(x, 1)});
  return b.Add(places, b.Trail(b.Mul(planes, Product(spatial)), std::ssize(spatial)));
}

Values MaxPool(Context& c) {
  const Value x = c.input(0);
  const PoolWindow pool = ReadPoolWindow(c, SpatialShape(c, x));
  const bool column_major = c.Flag("storage_order");
  return {c.ChannelsFirst(PoolChannelsLast(c, ops::Pool::Kind::kMax, pool, x)),
          c.wants_output(1) ? PlacesOfMaxima(c, pool, x, column_major) : kOmitted};
}

/// For each place along `axis`, how many of the kernel's taps count, as [places]; one number if all places
/// agree.
Value TapCounts(Builder& b, DataType type, const PoolWindow& pool, size_t axis, Dim size, bool with_padding) {
  Dim before = pool.window.pads_before[axis];
  Dim after = pool.window.pads_after[axis];
  if (with_padding) {
    size += std::exchange(before, 0) + pool.declared_after[axis];
    after -= pool.declared_after[axis];
  }
  if (before == 0 && after == 0) return b.Scalar(type, static_cast<double>(pool.kernel[axis]));
  const ops::Pool taps{ops::Pool::Kind::kSum,
                       {pool.kernel[axis]},
                       {{pool.window.strides[axis]}, {pool.window.dilations[axis]}, {before}, {after}}};
  const Value counts = b.Max(b.Flatten(b.Emit(taps, {b.Full(type, {1, size, 1}, 1)})), 1);
  if (!b.IsConstant(counts)) return counts;
  const Tensor known = b.Evaluate(counts, "the divisors");
  return b.Constant(IsUniform(known) ? ElementAt(known, 0) : known);
}

Values AveragePool(Context& c) {
  const Value x = c.input(0);
  const Dims spatial = SpatialShape(c, x);
  const PoolWindow pool = ReadPoolWindow(c, spatial);
  const bool with_padding = c.Flag("count_include_pad");
  const Value sums = PoolChannelsLast(c, ops::Pool::Kind::kSum, pool, x);
  Value divisors = c.Scalar(c.dtype(x), 1);
  for (int64_t axis = 0; axis < std::ssize(spatial); ++axis)
    divisors =
        c.Mul(divisors, c.Trail(c.Flatten(TapCounts(c, c.dtype(x), pool, axis, spatial[axis], with_padding)),
                                std::ssize(spatial) - axis));
  return {c.ChannelsFirst(
      c.Div(sums, c.IsConstant(divisors) ? c.Constant(c.Evaluate(divisors, "the divisors")) : divisors))};
}

/// The p-norm, with `sum` adding up the powers.
template <typename Sum>
Value PNorm(Context& c, const Sum& sum) {
  const double p = c.opset() < 2 ? c.Float("p", 2) : static_cast<double>(c.Int("p", 2));
  Require(p > 0, "p must be positive");
  const Value x = c.input(0);
  const Value total = sum(p == 2 ? c.Mul(x, x) : c.Apply(Function::kPow, {c.Abs(x), p}));
  return p == 2 ? c.Sqrt(total) : c.Apply(Function::kPow, {total, 1 / p});
}

Values LpPool(Context& c) {
  const PoolWindow pool = ReadPoolWindow(c, SpatialShape(c, c.input(0)));
  return {c.ChannelsFirst(
      PNorm(c, [&](Value x) { return PoolChannelsLast(c, ops::Pool::Kind::kSum, pool, x); }))};
}

Value OverSpace(Context& c, ReduceKind kind, Value x) { return c.Reduce(kind, x, AxisRange(2, c.rank(x))); }

Values GlobalAveragePool(Context& c) { return {OverSpace(c, ReduceKind::kMean, c.input(0))}; }
Values GlobalMaxPool(Context& c) { return {OverSpace(c, ReduceKind::kMax, c.input(0))}; }
Values GlobalLpPool(Context& c) {
  return {PNorm(c, [&](Value x) { return OverSpace(c, ReduceKind::kSum, x); })};
}

constexpr Row kConvolutionRows[] = {
    {"AveragePool", 1, InF32<AveragePool>},
    {"Conv", 1, Conv},
    {"GlobalAveragePool", 1, GlobalAveragePool},
    {"GlobalLpPool", 1, InF32<GlobalLpPool>},
    {"GlobalMaxPool", 1, GlobalMaxPool},
    {"LpPool", 1, InF32<LpPool>},
    {"MaxPool", 1, MaxPool},
};

}  // namespace

Rows ConvolutionRows() { return kConvolutionRows; }

}  // namespace omlite::importer
