// Extremes, running totals, determinants, local response and losses.

#include <limits>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/ops/math/accumulate.h"
#include "omlite/ops/math/determinant.h"
#include "omlite/ops/math/top_k.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/tensor/scatter.h"

namespace omlite::importer {
namespace {

template <bool kLargest>
Values ArgExtreme(Context& c) {
  const Value x = c.input(0);
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(x));
  const ops::TopK best{axis, 1, kLargest};
  const Value position = c.Flag("select_last_index")
                             ? c.Sub(c.dim(x, axis) - 1, c.Emit(best, {c.Reverse(x, axis)}))
                             : c.Emit(best, {x});
  return {c.Flag("keepdims", true) ? position : c.Squeeze(position, axis)};
}

Values Hardmax(Context& c) {
  const Dims shape = c.shape(c.input(0));
  const int64_t axis = Axis(c.Int("axis", c.opset() < 13 ? 1 : -1), std::ssize(shape));
  if (Product(shape) == 0) return {c.input(0)};
  // Before opset 13, all axes from `axis` on count as one.
  const int64_t end = c.opset() < 13 ? std::ssize(shape) : axis + 1;
  const Dim size = Product(std::span(shape).subspan(axis, end - axis));
  const Value x = c.Reshape(
      c.input(0), {Product(std::span(shape).first(axis)), size, Product(std::span(shape).subspan(end))});
  return {c.Reshape(c.Cast(c.Equal(c.Emit(ops::TopK{1}, {x}), c.Iota(size, 1)), c.dtype(x)), shape)};
}

Values TopK(Context& c) {
  const Value x = c.input(0);
  const int64_t axis = Axis(c.Int("axis", -1), c.rank(x));
  c.Ignore("sorted");
  Dim k = c.opset() < 10 ? c.Int("k") : c.ToDim(c.input(1), "K");
  if (!k.is_fixed()) k = c.AsSize(k, c.dim(x, axis), "K must lie between 0 and the size of the axis");
  const Value positions = c.Emit(ops::TopK{axis, k, c.Flag("largest", true)}, {x});
  return {c.Emit(ops::GatherElements{axis}, {x, positions}), positions};
}

template <ops::Accumulate::Kind kKind>
Values Cumulative(Context& c) {
  Value x = c.input(0);
  const int64_t axis = Axis(c.ToInt(c.input(1), "the axis"), c.rank(x));
  const bool reverse = c.Flag("reverse");
  if (reverse) x = c.Reverse(x, axis);
  if (c.Flag("exclusive"))
    x = c.Slice(c.Pad(x, axis, 1, 0, kKind == ops::Accumulate::Kind::kSum ? 0 : 1), axis, 0, c.dim(x, axis));
  const Value totals = c.Emit(ops::Accumulate{kKind, axis}, {x});
  return {reverse ? c.Reverse(totals, axis) : totals};
}

/// Each round joins a total to the one that ends where it starts, which doubles the span that it covers. One
/// shift for the whole axis would let a large element wipe out the totals before it.
Values LogCumSumExp(Context& c) {
  Value totals = c.input(0);
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(totals));
  const Dim size = c.dim(totals, axis);
  for (int64_t span = 1; span < size.high(); span *= 2) {
    const Dim reach = Min(size, span);
    const Value earlier = c.Pad(c.Slice(totals, axis, 0, size - reach), axis, reach, 0,
                                -std::numeric_limits<double>::infinity());
    const Value larger = c.Max(totals, earlier);
    const Value gain = c.Apply(Function::kSoftplus, {c.Sub(c.Min(totals, earlier), larger)});
    totals =
        c.Where(c.Equal(c.Abs(larger), std::numeric_limits<double>::infinity()), larger, c.Add(larger, gain));
  }
  return {totals};
}

Values Det(Context& c) { return {c.Emit(ops::Determinant{}, {c.input(0)})}; }

Values Lrn(Context& c) {
  const Value x = c.input(0);
  const Dims shape = c.shape(x);
  const int64_t size = c.Int("size");
  Require(size > 0 && shape.size() >= 2, "size must be positive, and the input must have channels");
  // Pooled with the channels as the one spatial axis.
  const Value squares = c.Reshape(c.Mul(x, x), {shape[0], shape[1], Product(std::span(shape).subspan(2))});
  const ops::Pool neighbours{
      ops::Pool::Kind::kSum, {size}, {.pads_before = {(size - 1) / 2}, .pads_after = {size / 2}}};
  const Value sums = c.Reshape(c.Emit(neighbours, {squares}), shape);
  const double alpha = c.Float("alpha", 1e-4F);
  const double bias = c.Float("bias", 1);
  const double exponent = -c.Float("beta", 0.75F);
  const Value base = c.Add(c.Mul(sums, alpha / static_cast<double>(size)), bias);
  // A positive base needs none of a general Pow's special cases.
  const Value factor = bias > 0 && alpha >= 0 ? c.Exp(c.Mul(c.Log(base), exponent))
                                              : c.Apply(Function::kPow, {base, exponent});
  return {c.Mul(x, factor)};
}

/// The loss of log-probabilities [N, classes, more...] against the node's labels and weights.
Value LikelihoodLoss(Context& c, Value log_probabilities) {
  const DataType type = c.dtype(log_probabilities);
  Dims each = c.shape(log_probabilities);
  Require(each.size() >= 2, "the input {} has no class axis", ToString(each));
  each.erase(each.begin() + 1);
  const Value labels = c.Conform(c.Cast(c.input(1), DataType::kI64), each, "the list of labels");
  const Value ignored = c.Has("ignore_index") ? c.Equal(labels, c.Index(c.Int("ignore_index")))
                                              : c.Full(DataType::kBool, each, 0);
  const Value classes = c.Where(ignored, 0, labels);
  const Value weight = c.has_input(2)
                           ? c.Gather(c.Reshape(c.input(2), {c.dim(log_probabilities, 1)}), classes, 0)
                           : c.Scalar(type, 1);
  const Value chosen =
      c.Squeeze(c.Emit(ops::GatherElements{1}, {log_probabilities, c.Unsqueeze(classes, 1)}), 1);
  Value loss = c.Where(ignored, 0, c.Apply(Function::kNeg, {c.Mul(chosen, weight)}));

  const auto total = [&](Value x) { return c.Squeeze(c.Reduce(ReduceKind::kSum, c.Flatten(x), {0}), 0); };
  const std::string_view reduction = c.Choice("reduction", {"mean", "sum", "none"});
  if (reduction != "none") loss = total(loss);
  if (reduction == "mean") loss = c.Div(loss, total(c.Where(ignored, 0, weight)));
  return loss;
}

Values NegativeLogLikelihoodLoss(Context& c) { return {LikelihoodLoss(c, c.input(0))}; }

Values SoftmaxCrossEntropyLoss(Context& c) {
  const Value log_probabilities = LogSoftmaxAlong(c, c.input(0), Axis(1, c.rank(c.input(0))));
  return {LikelihoodLoss(c, log_probabilities), log_probabilities};
}

constexpr std::string_view kAxisIsFixed = "axis must be known at conversion";

constexpr Row kStatisticsRows[] = {
    {"ArgMax", 1, ArgExtreme<true>},
    {"ArgMin", 1, ArgExtreme<false>},
    {"CumProd", 26, Cumulative<ops::Accumulate::Kind::kProduct>, kAxisIsFixed},
    {"CumSum", 11, Cumulative<ops::Accumulate::Kind::kSum>, kAxisIsFixed},
    {"Det", 11, Det},
    {"Hardmax", 1, Hardmax},
    {"LRN", 1, InF32<Lrn>},
    {"LogCumSumExp", 29, InF32<LogCumSumExp>},
    {"NegativeLogLikelihoodLoss", 12, InF32<NegativeLogLikelihoodLoss>},
    {"SoftmaxCrossEntropyLoss", 12, InF32<SoftmaxCrossEntropyLoss>},
    {"TopK", 1, TopK},
};

}  // namespace

Rows StatisticsRows() { return kStatisticsRows; }

}  // namespace omlite::importer
