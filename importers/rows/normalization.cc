// The normalizations. Their statistics are always taken in f32 or wider, whatever stash_type says.

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/ops/nn/layer_norm.h"

namespace omlite::importer {
namespace {

Value MeanOver(Context& c, Value x, const Ints& axes) { return c.Reduce(ReduceKind::kMean, x, axes); }

Value VarianceOver(Context& c, Value x, Value mean, const Ints& axes) {
  const Value centred = c.Sub(x, mean);
  return MeanOver(c, c.Mul(centred, centred), axes);
}

/// Input `index` in the type of x[N, C, ...], lined up with its channels.
Value PerChannel(Context& c, size_t index, Value x) {
  const Value values = c.Cast(c.input(index), c.dtype(x));
  if (c.rank(values) > 1) return values;
  return c.Trail(c.Reshape(values, {c.rank(x) > 1 ? c.dim(x, 1) : 1}), c.rank(x) - 2);
}

Values BatchNormalization(Context& c) {
  const Value x = c.Widen(c.input(0));
  const float momentum = c.Float("momentum", 0.9F);
  const bool spatial = c.opset() >= 9 || c.Flag("spatial", true);
  const float epsilon = c.Float("epsilon", 1e-5F);
  Value mean = PerChannel(c, 3, x);
  Value variance = PerChannel(c, 4, x);
  Values outputs(1);
  if (UsesBatchStatistics(c)) {
    Ints axes = spatial ? AxisRange(2, c.rank(x)) : Ints{};
    axes.push_back(0);
    const auto give = [&](Value statistic, Value like) {
      outputs.push_back(c.Cast(c.Reshape(statistic, c.shape(like)), c.dtype(like)));
    };
    const auto update = [&](Value& statistic, Value current, Value given) {
      give(c.Add(c.Mul(statistic, momentum), c.Mul(current, 1 - momentum)), given);
      statistic = current;
    };
    update(mean, MeanOver(c, x, axes), c.input(3));
    update(variance, VarianceOver(c, x, mean, axes), c.input(4));
    if (c.opset() < 14) {
      // The "saved variance" is the inverse deviation, as Caffe2 and onnxruntime have it.
      give(mean, c.input(3));
      give(c.Div(1, c.Sqrt(c.Add(variance, epsilon))), c.input(4));
    }
  }
  const Value factor = c.Div(PerChannel(c, 1, x), c.Sqrt(c.Add(variance, epsilon)));
  const Value shift = c.Sub(PerChannel(c, 2, x), c.Mul(mean, factor));
  outputs[0] = c.Cast(c.Add(c.Mul(x, factor), shift), c.dtype(c.input(0)));
  return outputs;
}

/// LayerNorm of `x` seen with the shape `rows`. A missing scale or bias changes nothing.
Value NormalizeRows(Context& c, Value x, const Dims& rows, std::optional<Value> scale = std::nullopt,
                    std::optional<Value> bias = std::nullopt) {
  const Values inputs{c.Reshape(x, rows), scale ? *scale : c.Full(c.dtype(x), {rows.back()}, 1),
                      bias ? *bias : c.Full(c.dtype(x), {rows.back()}, 0)};
  return c.Reshape(c.Emit(ops::LayerNorm{c.Float("epsilon", 1e-5F)}, inputs), c.shape(x));
}

Values LayerNormalization(Context& c) {
  const Value x = c.input(0);
  const Dims shape = c.shape(x);
  const int64_t axis = Axis(c.Int("axis", -1), c.rank(x));
  const DataType stash = c.Type("stash_type", DataType::kF32);
  const Dims inner(shape.begin() + axis, shape.end());
  Dims rows(shape.begin(), shape.begin() + axis);
  rows.push_back(Product(inner));

  const Value scale = c.input(1);
  const std::optional<Value> bias = c.optional_input(2);
  const auto is_row = [&](Value v) { return c.rank(v) <= std::ssize(inner); };
  const auto as_row = [&](Value v) { return c.Flatten(c.Broadcast(v, inner)); };
  Value y{};
  if (is_row(scale) && (!bias || is_row(*bias))) {
    y = NormalizeRows(c, x, rows, as_row(scale), bias ? std::optional(as_row(*bias)) : std::nullopt);
  } else {
    y = c.Mul(NormalizeRows(c, c.Widen(x), rows), c.Widen(scale));
    y = c.Cast(bias ? c.Add(y, c.Widen(*bias)) : y, c.dtype(x));
  }
  if (!c.wants_output(1) && !c.wants_output(2)) return {y};

  const Ints axes = AxisRange(axis, c.rank(x));
  const Value wide = c.Widen(x);
  const Value mean = MeanOver(c, wide, axes);
  const Value deviation = c.Sqrt(c.Add(VarianceOver(c, wide, mean, axes), c.Float("epsilon", 1e-5F)));
  return {y, c.Cast(mean, stash), c.Cast(c.Div(1, deviation), stash)};
}

/// Normalizes each of `groups` runs of channels of each sample. Scale and bias have a value for each channel,
/// or for each group.
Values NormalizeGroups(Context& c, const Dim& groups, bool per_group) {
  const Value x = c.input(0);
  const Dims shape = c.shape(x);
  const Dim each = c.Divide(c.dim(x, 1), groups, "the channels do not divide into the groups");
  const Dims rows{shape[0], groups, each * Product(std::span(shape).subspan(2))};
  const Value y = c.Reshape(NormalizeRows(c, x, rows), per_group ? rows : shape);
  return {c.Reshape(c.Add(c.Mul(y, PerChannel(c, 1, y)), PerChannel(c, 2, y)), shape)};
}

Values InstanceNormalization(Context& c) { return NormalizeGroups(c, c.dim(c.input(0), 1), false); }

Values GroupNormalization(Context& c) {
  c.Ignore("stash_type");
  const int64_t groups = c.Int("num_groups");
  return NormalizeGroups(c, groups, c.opset() < 21 && c.count(c.input(1)) == groups);
}

Values RmsNormalization(Context& c) {
  c.Ignore("stash_type");
  const Value x = c.Widen(c.input(0));
  const Value scale = c.input(1);
  const Ints axes = AxisRange(Axis(c.Int("axis", -1), c.rank(x)), c.rank(x));
  const Value root = c.Sqrt(c.Add(MeanOver(c, c.Mul(x, x), axes), c.Float("epsilon", 1e-5F)));
  const Value wide_scale = c.Widen(scale);
  return {c.Cast(c.Mul(c.Cast(c.Div(x, root), c.dtype(wide_scale)), wide_scale), c.dtype(scale))};
}

Values LpNormalization(Context& c) {
  const Value x = c.input(0);
  const Ints axes{Axis(c.Int("axis", -1), c.rank(x))};
  const int64_t p = c.Int("p", 2);
  Require(p == 1 || p == 2, "p is {}, but must be 1 or 2", p);
  const Value norm = p == 1 ? c.Reduce(ReduceKind::kSum, c.Abs(x), axes)
                            : c.Sqrt(c.Reduce(ReduceKind::kSum, c.Mul(x, x), axes));
  return {c.Where(c.Equal(norm, 0), 0, c.Div(x, norm))};
}

Values MeanVarianceNormalization(Context& c) {
  const Value x = c.input(0);
  const bool is_old = c.opset() < 9;
  const Ints usual = is_old && c.Flag("across_channels") ? Ints{0, 1, 2, 3} : Ints{0, 2, 3};
  Ints axes = Axes(c.Has("axes") ? c.IntList("axes") : usual, c.rank(x));
  if (axes.empty()) axes = AxisRange(0, c.rank(x));
  const Value mean = MeanOver(c, x, axes);
  if (is_old && !c.Flag("normalize_variance", true)) return {c.Sub(x, mean)};
  const Value deviation = c.Add(c.Sqrt(VarianceOver(c, x, mean, axes)), c.Float("epsilon", 1e-9F));
  return {c.Div(c.Sub(x, mean), deviation)};
}

constexpr Row kNormalizationRows[] = {
    {"BatchNormalization", 1, BatchNormalization},
    {"GroupNormalization", 18, InF32<GroupNormalization>},
    {"InstanceNormalization", 1, InF32<InstanceNormalization>},
    {"LayerNormalization", 1, LayerNormalization,
     "Standard from opset 17; onnxruntime's optimizer writes it earlier."},
    {"LpNormalization", 1, InF32<LpNormalization>},
    {"MeanVarianceNormalization", 1, InF32<MeanVarianceNormalization>},
    {"RMSNormalization", 23, RmsNormalization},
    {"SimplifiedLayerNormalization", 1, RmsNormalization, "onnxruntime's name for RMSNormalization."},
};

}  // namespace

Rows NormalizationRows() { return kNormalizationRows; }

}  // namespace omlite::importer
