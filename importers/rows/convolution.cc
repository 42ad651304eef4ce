// Convolution and pooling, which the graph does channels-last.

#include <algorithm>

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
  const Shape spatial = SpatialShape(b, x);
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

/// For each place along `axis`, how many of the kernel's taps fall in [low, high) of the input. One number
/// if all places agree.
std::vector<double> TapCounts(const PoolWindow& pool, size_t axis, int64_t places, int64_t low,
                              int64_t high) {
  CheckComputable({DataType::kF64, {places}});
  std::vector<double> counts;
  for (int64_t place = 0; place < places; ++place) {
    const int64_t start = (place * pool.window.strides[axis]) - pool.window.pads_before[axis];
    const auto taps_below = [&](int64_t end) {
      return std::min(CeilDiv(std::max<int64_t>(end - start, 0), pool.window.dilations[axis]),
                      pool.kernel[axis]);
    };
    counts.push_back(static_cast<double>(std::max<int64_t>(taps_below(high) - taps_below(low), 1)));
  }
  if (!counts.empty() && std::ranges::count(counts, counts[0]) == places) counts.resize(1);
  return counts;
}

Values AveragePool(Context& c) {
  const Value x = c.input(0);
  const Shape spatial = SpatialShape(c, x);
  const PoolWindow pool = ReadPoolWindow(c, spatial);
  const bool with_padding = c.Flag("count_include_pad");
  const Value sums = PoolChannelsLast(c, ops::Pool::Kind::kSum, pool, x);
  Value divisors = c.Scalar(DataType::kF64, 1);
  for (int64_t axis = 0; axis < std::ssize(spatial); ++axis) {
    const std::vector<double> counts =
        TapCounts(pool, axis, c.dim(sums, axis + 1), with_padding ? -pool.window.pads_before[axis] : 0,
                  spatial[axis] + (with_padding ? pool.declared_after[axis] : 0));
    const Value column = c.Constant(Tensor::Of({std::ssize(counts)}, counts));
    divisors = c.Mul(divisors, c.Trail(column, std::ssize(spatial) - axis));
  }
  return {c.ChannelsFirst(c.Div(sums, c.Constant(c.Evaluate(c.Cast(divisors, c.dtype(x)), "the divisors"))))};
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
