#include "omlite/importers/rows/resize_axes.h"

#include <algorithm>
#include <cmath>

#include "omlite/base/limits.h"

namespace omlite::importer {
namespace {

/// Default bounds multiply. If more entries than this have no other, the batch and the channels must keep
/// their sizes.
constexpr int64_t kMostFreeAxes = 2;
constexpr std::string_view kResizesBatch =
    "to resize the first two axes, pin the scales or sizes with --input_value";

/// One element of a list of floats.
struct ListEntry {
  Value value;  ///< Of shape [1].
  std::optional<double> constant;
  bool unbounded = false;
};

std::vector<ListEntry> EntriesOf(Builder& b, Value list, std::string_view what) {
  std::vector<ListEntry> entries;
  const auto add_constant = [&](double number) {
    entries.push_back({b.Constant(Tensor::Of({1}, std::vector{number})), number});
  };
  if (b.IsConstant(list)) {
    for (const double number : b.ToDoubles(list, what)) add_constant(number);
    return entries;
  }
  list = b.Flatten(b.dtype(list) == DataType::kF64 ? list : b.Cast(list, DataType::kF32));
  for (const Number& number : b.workspace().NumbersOf(list, b.origin())) {
    if (number.low == number.high)
      add_constant(number.low);
    else
      entries.push_back({b.Slice(list, 0, std::ssize(entries), 1),
                         {},
                         number.kind == Number::Kind::kBounded && std::isinf(number.high)});
  }
  return entries;
}

/// `list` with this many elements for each axis.
Value ListForAxes(Builder& b, Value list, size_t axes, int64_t each, std::string_view what) {
  const Dim wanted = static_cast<int64_t>(axes) * each;
  Require(MayEqual(b.count(list), wanted), "there are {} entries in {} for {} axes", b.count(list), what,
          axes);
  return b.Conform(b.Flatten(list), {wanted}, what);
}

Value JoinedPair(Builder& b, Value first, Value second) {
  return b.Concat({b.Cast(first, DataType::kF64), b.Cast(second, DataType::kF64)}, 0);
}

/// The product is rounded to f32 as in ONNX's shape inference, so that 0.7 of 10 is 7.
Dim ScaledSize(Builder& b, const Dim& from, const ListEntry& scale) {
  if (scale.constant && from.is_fixed()) {
    const double exact = *scale.constant * static_cast<double>(from.value());
    return std::max(static_cast<int64_t>(exact),
                    exact < 0x1p24 ? static_cast<int64_t>(static_cast<float>(exact)) : 0);
  }
  const Value product = b.Mul(b.Cast(b.Index(from), DataType::kF32), b.Cast(scale.value, DataType::kF32));
  return b.AsSize(b.ToDim(b.Cast(product, DataType::kI64), "the scaled size"));
}

ResizedAxis ScaledAxis(Builder& b, int64_t axis, const Dim& from, const ListEntry& scale) {
  if (const std::optional<double> factor = scale.constant) {
    Require(*factor > 0 && *factor * static_cast<double>(std::max<int64_t>(from.high(), 1)) <= kMaxBytes,
            "the scale {} is out of range", *factor);
    if (*factor == std::floor(*factor)) return {axis, from, from * static_cast<int64_t>(*factor)};
  }
  return {axis, from, ScaledSize(b, from, scale), JoinedPair(b, scale.value, b.IndexList({1}))};
}

/// The size of `axis` at the scale that `other` asks for, to the nearest.
Dim AtScaleOf(const ResizedAxis& axis, const ResizedAxis& other) {
  if (other.from == 0) return axis.from;
  if (axis.from == other.from) return other.to;
  const Dim product = axis.from * other.to;
  Require(product.high() < INT64_MAX / 4, "the size {} is out of range", other.to);
  return FloorDiv((product * 2) + other.from, Max(other.from, 1) * 2);
}

/// The least or the greatest of the scales that the axes ask for.
Value CommonScale(Builder& b, const ResizedAxes& axes, bool least) {
  const auto quotient = [&](Value pair) { return b.Div(b.Slice(pair, 0, 0, 1), b.Slice(pair, 0, 1, 1)); };
  Value best = kOmitted;
  for (const ResizedAxis& axis : axes) {
    const Value own = axis.from == 0 ? NumberPair(b, 1, 1) : NumberPair(b, axis.to, axis.from);
    best = best == kOmitted
               ? own
               : b.Where(b.Less(quotient(least ? own : best), quotient(least ? best : own)), own, best);
  }
  return best;
}

ResizedAxes KeepingAspect(Builder& b, const ResizedAxes& asked, bool not_larger) {
  // A very thin image would set the bound of its long side, and so would that side's.
  constexpr int64_t kWidestAspect = 4;
  const Value scale = CommonScale(b, asked, not_larger);
  const std::vector<double> known =
      b.IsConstant(scale) ? b.ToDoubles(scale, "the scale") : std::vector<double>{};
  ResizedAxes resized = asked;
  for (ResizedAxis& axis : resized) {
    axis.to = AtScaleOf(axis, asked[0]);
    int64_t most = b.workspace().dimensions().data_bound();
    for (const ResizedAxis& other : asked) {
      axis.to = not_larger ? Min(axis.to, AtScaleOf(axis, other)) : Max(axis.to, AtScaleOf(axis, other));
      most = std::max(most, kWidestAspect * other.to.high());
    }
    if (!axis.to.is_fixed() && !not_larger)
      axis.to = b.workspace().Bounded(axis.to, std::max(most, kWidestAspect * axis.to.low()), b.origin());
    if (known.empty() || known[0] != known[1]) axis.scale = scale;
  }
  return resized;
}

}  // namespace

Value NumberPair(Builder& b, const Dim& first, const Dim& second) {
  return b.Cast(b.IndexList({first, second}), DataType::kF64);
}

ResizedAxes AxesByScales(Builder& b, const Dims& shape, const Ints& axes, Value scales) {
  const std::vector<ListEntry> entries =
      EntriesOf(b, ListForAxes(b, scales, axes.size(), 1, "the scales"), "the scales");
  const bool keeps_batch = std::ranges::count_if(entries, &ListEntry::unbounded) > kMostFreeAxes;
  ResizedAxes resized;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim& from = shape[axes[i]];
    if (keeps_batch && axes[i] < 2 && entries[i].unbounded) {
      b.Equate(b.ToDim(b.Equal(entries[i].value, 1), "the scale"), 1, kResizesBatch);
      resized.push_back({axes[i], from, from});
    } else {
      resized.push_back(ScaledAxis(b, axes[i], from, entries[i]));
    }
  }
  return resized;
}

ResizedAxes AxesBySizes(Builder& b, const Dims& shape, const Ints& axes, Value sizes,
                        std::string_view policy) {
  const Dims asked = b.ToDims(ListForAxes(b, sizes, axes.size(), 1, "the sizes"), "the sizes");
  const auto unbounded = [](const Dim& size) {
    return size.depends_on_data() && size.high() > kMaxComputedBytes;
  };
  const bool keeps_batch = std::ranges::count_if(asked, unbounded) > kMostFreeAxes;
  ResizedAxes resized;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim& from = shape[axes[i]];
    const bool is_kept = keeps_batch && axes[i] < 2 && unbounded(asked[i]);
    if (is_kept) b.Equate(asked[i], from, kResizesBatch);
    resized.push_back({axes[i], from, is_kept ? from : b.AsSize(asked[i])});
    OrRefuse(Validate(ValueType{DataType::kU8, {resized.back().to}}));
  }
  return policy == "stretch" || resized.empty() ? resized : KeepingAspect(b, resized, policy == "not_larger");
}

void CropAxes(Builder& b, Value roi, ResizedAxes& axes) {
  const std::vector<ListEntry> entries =
      EntriesOf(b, ListForAxes(b, roi, axes.size(), 2, "the roi"), "the roi");
  for (size_t i = 0; i < axes.size(); ++i) {
    const ListEntry& start = entries[i];
    const ListEntry& end = entries[axes.size() + i];
    if (start.constant != 0.0 || end.constant != 1.0) axes[i].crop = JoinedPair(b, start.value, end.value);
  }
}

}  // namespace omlite::importer
