// The operators that read or write elements at indices given by data.

#include <algorithm>

#include "omlite/importers/operator_table.h"
#include "omlite/ops/tensor/scatter.h"

namespace omlite::importer {
namespace {

using ScatterKind = ops::ScatterElements::Kind;

std::string_view ScatterReduction(Context& c) {
  return c.Choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
}

ScatterKind ScatterKindOf(std::string_view name) {
  if (name == "none") return ScatterKind::kReplace;
  if (name == "add") return ScatterKind::kSum;
  if (name == "mul") return ScatterKind::kProduct;
  return name == "max" ? ScatterKind::kMax : ScatterKind::kMin;
}

/// The mean of each element and its updates, rounded down for integers.
Value ScatteredMean(Builder& b, int64_t axis, Value data, Value indices, Value updates) {
  const DataType type = b.dtype(data);
  Require(type != DataType::kBool && b.dtype(updates) == type, "there is no mean of {} and {}", Name(type),
          Name(b.dtype(updates)));
  const DataType whole = type == DataType::kU64 ? type : DataType::kI64;
  const DataType wide = IsFloat(type) ? DataType::kF64 : whole;
  const auto total = [&](Value own, Value given) {
    return b.Emit(ops::ScatterElements{axis, ScatterKind::kSum}, {own, indices, given});
  };
  const Value counts = total(b.Full(wide, b.shape(data), 1), b.Full(wide, b.shape(updates), 1));
  data = b.Cast(data, wide);
  updates = b.Cast(updates, wide);
  if (IsFloat(type)) return b.Cast(b.Div(total(data, updates), counts), type);
  // A sum of 64-bit integers could overflow, so their quotients and remainders are summed apart.
  const Value shares = b.Emit(ops::GatherElements{axis}, {counts, b.Broadcast(indices, b.shape(updates))});
  const Value quotients = total(b.Div(data, counts), b.Div(updates, shares));
  const Value rest =
      total(b.Apply(Function::kFMod, {data, counts}), b.Apply(Function::kFMod, {updates, shares}));
  return b.Cast(b.Add(quotients, b.Div(b.Sub(rest, b.Apply(Function::kMod, {rest, counts})), counts)), type);
}

/// The kernel rounds after each update, so totals that could drift are kept in a wider type.
Value Scattered(Builder& b, int64_t axis, std::string_view reduction, Value data, Value indices,
                Value updates) {
  if (reduction == "mean") return ScatteredMean(b, axis, data, indices, updates);
  const ops::ScatterElements scatter{axis, ScatterKindOf(reduction)};
  constexpr int64_t kLongSum = 1024;
  const DataType type = b.dtype(data);
  const bool rounds =
      IsFloat(type) && (scatter.kind == ScatterKind::kSum || scatter.kind == ScatterKind::kProduct);
  if (!rounds || b.dtype(updates) != type) return b.Emit(scatter, {data, indices, updates});
  const auto wide = [&](Value x) {
    return b.dim(updates, scatter.axis).high() > kLongSum ? b.Cast(x, DataType::kF64) : b.Widen(x);
  };
  return b.Cast(b.Emit(scatter, {wide(data), indices, wide(updates)}), type);
}

Values GatherElements(Context& c) {
  return {c.Emit(ops::GatherElements{Axis(c.Int("axis", 0), c.rank(c.input(0)))}, {c.input(0), c.input(1)})};
}

Values ScatterElements(Context& c) {
  Require(MayEqual(c.shape(c.input(1)), c.shape(c.input(2))),
          "the indices {} and the updates {} must have one shape", ToString(c.type(c.input(1))),
          ToString(c.type(c.input(2))));
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(c.input(0)));
  return {Scattered(c, axis, ScatterReduction(c), c.input(0),
                    c.Conform(c.input(1), c.shape(c.input(2)), "the indices"), c.input(2))};
}

/// Data whose leading axes are indexed by tuples, with those axes as one.
struct IndexedRows {
  Value rows;
  Value indices;  ///< One for each tuple.
};

IndexedRows FlattenTuples(Builder& b, Value data, Value tuples, int64_t batch_axes) {
  const Dims shape = b.shape(data);
  const int64_t width = b.Fixed(b.dim(tuples, -1), "the length of the index tuples");
  Require(batch_axes >= 0 && batch_axes < b.rank(tuples) && batch_axes + width <= b.rank(data),
          "the indices {} do not suit the data {}", ToString(b.type(tuples)), ToString(b.type(data)));
  Dims each = b.shape(tuples);
  const Dims batch(shape.begin(), shape.begin() + batch_axes);
  Require(MayEqual(batch, Dims(each.begin(), each.begin() + batch_axes)),
          "the indices {} and the data {} differ in a batch axis", ToString(b.type(tuples)),
          ToString(b.type(data)));
  std::ranges::copy(batch, each.begin());
  tuples = b.Conform(tuples, each, "the indices");
  each.pop_back();
  Dims flat(shape.begin() + batch_axes + width, shape.end());
  flat.insert(flat.begin(), Product(std::span(shape).first(batch_axes + width)));
  if (batch_axes == 0 && width == 1) return {data, b.Pick(tuples, -1, 0)};

  Value indices = b.Trail(b.Reshape(b.Iota(Product(batch)), batch), std::ssize(each) - batch_axes);
  for (int64_t i = 0; i < width; ++i) {
    // Looking each index up checks its range and resolves a negative one.
    const Dim& size = shape[batch_axes + i];
    indices = b.Add(b.Mul(indices, size), b.Gather(b.Iota(size), b.Pick(tuples, -1, i), 0));
  }
  return {b.Reshape(data, flat), b.Broadcast(indices, each)};
}

Values GatherNd(Context& c) {
  const IndexedRows indexed = FlattenTuples(c, c.input(0), c.input(1), c.Int("batch_dims", 0));
  return {c.Gather(indexed.rows, indexed.indices, 0)};
}

/// `data` with `block` in place of the elements from `starts` on, which lists the axes from `axis`.
Value Overwrite(Builder& b, Value data, Value block, std::span<const int64_t> starts, int64_t axis = 0) {
  if (starts.empty()) return block;
  const Dim size = b.dim(block, axis);
  const Dim end = starts[0] + size;
  Values parts;
  if (starts[0] > 0) parts.push_back(b.Slice(data, axis, 0, starts[0]));
  parts.push_back(Overwrite(b, b.Slice(data, axis, starts[0], size), block, starts.subspan(1), axis + 1));
  if (end != b.dim(data, axis)) parts.push_back(b.Slice(data, axis, end, b.dim(data, axis) - end));
  return b.Concat(parts, axis);
}

/// Exporters write an assignment to a slice as constant tuples that list a block in row-major order. That
/// needs no indices at all.
std::optional<Value> ScatterAsBlock(Builder& b, Value data, Value tuples, Value updates) {
  if (!b.IsConstant(tuples) || b.count(tuples) == 0) return std::nullopt;
  const int64_t width = b.dim(tuples, -1).value();
  Dims whole = b.shape(data);
  const Dims indexed(whole.begin(), whole.begin() + width);
  if (!indexed.is_fixed()) return std::nullopt;
  Ints listed = b.ToInts(tuples, "the indices");
  Shape block = indexed.fixed();
  for (int64_t i = 0; i < std::ssize(listed); ++i) {
    const int64_t size = block[i % width];
    if (listed[i] < -size || listed[i] >= size) return std::nullopt;
    if (listed[i] < 0) listed[i] += size;
  }
  const auto starts = std::span(listed).first(width);
  const auto lasts = std::span(listed).last(width);
  for (int64_t axis = 0; axis < width; ++axis)
    block[axis] = std::max<int64_t>(lasts[axis] - starts[axis] + 1, 0);
  const int64_t count = std::ssize(listed) / width;
  if (Product(std::span(block).first(width)) != count) return std::nullopt;
  for (int64_t tuple = 0; tuple < count; ++tuple) {
    for (int64_t axis = width - 1, rest = tuple; axis >= 0; rest /= block[axis--]) {
      if (listed[(tuple * width) + axis] != starts[axis] + (rest % block[axis])) return std::nullopt;
    }
  }
  std::ranges::copy(block, whole.begin());
  return Overwrite(b, data, b.Reshape(updates, whole), starts);
}

Values ScatterNd(Context& c) {
  const Value data = c.input(0);
  Value updates = c.input(2);
  const std::string_view reduction = ScatterReduction(c);
  const IndexedRows indexed = FlattenTuples(c, data, c.input(1), 0);
  Dims rows = c.shape(indexed.rows);
  Dims wanted = c.shape(indexed.indices);
  wanted.insert(wanted.end(), rows.begin() + 1, rows.end());
  Require(c.dtype(updates) == c.dtype(data) && MayEqual(c.shape(updates), wanted),
          "the updates are {}, but must be {}", ToString(c.type(updates)),
          ToString(ValueType{c.dtype(data), wanted}));
  updates = c.Conform(updates, wanted, "the updates");
  if (reduction == "none") {
    if (const auto replaced = ScatterAsBlock(c, data, c.input(1), updates)) return {*replaced};
  }
  rows[0] = c.count(indexed.indices);
  const Value indices = c.Trail(c.Flatten(indexed.indices), std::ssize(rows) - 1);
  return {
      c.Reshape(Scattered(c, 0, reduction, indexed.rows, indices, c.Reshape(updates, rows)), c.shape(data))};
}

Values TensorScatter(Context& c) {
  const Value cache = c.input(0);
  const Value update = c.input(1);
  const int64_t rank = c.rank(cache);
  const int64_t axis = Axis(c.Int("axis", -2), rank);
  Dims fitting = c.shape(cache);
  fitting[axis] = c.dim(update, axis);
  Require(axis > 0 && MayEqual(c.shape(update), fitting),
          "the update {} does not fit the cache {} along axis {}", ToString(c.type(update)),
          ToString(c.type(cache)), axis);
  c.RequireAtMost(fitting[axis], c.dim(cache, axis), "the update does not fit the cache");
  Value positions = c.Iota(fitting[axis], rank - axis - 1);
  if (c.has_input(2)) positions = c.Add(positions, c.Trail(c.Reshape(c.input(2), {fitting[0]}), rank - 1));
  if (c.Choice("mode", {"linear", "circular"}) == "circular")
    positions = c.Apply(Function::kMod, {positions, c.dim(cache, axis)});
  return {c.Emit(ops::ScatterElements{axis}, {cache, positions, c.Conform(update, fitting, "the update")})};
}

Values OneHot(Context& c) {
  const Dim depth = c.AsSize(c.ToDim(c.Cast(c.input(1), DataType::kI64), "the depth"));
  Require(depth.high() > 0, "the depth {} must be positive", depth);
  const Value values = c.Reshape(c.input(2), {2});
  const int64_t axis = Axis(c.Int("axis", -1), c.rank(c.input(0)) + 1);
  Value indices = c.Unsqueeze(c.Cast(c.input(0), DataType::kI64), axis);
  if (c.opset() >= 11) indices = c.Where(c.Less(indices, 0), c.Add(indices, depth), indices);
  const Value hot = c.Equal(indices, c.Iota(depth, c.rank(indices) - axis - 1));
  return {c.Where(hot, c.Pick(values, 0, 1), c.Pick(values, 0, 0))};
}

Values ReverseSequence(Context& c) {
  const int64_t time_axis = c.Int("time_axis", 0);
  const int64_t batch_axis = c.Int("batch_axis", 1);
  Require((time_axis == 0 && batch_axis == 1) || (time_axis == 1 && batch_axis == 0),
          "time_axis and batch_axis must be 0 and 1, in either order");
  const Value x = c.MoveAxis(c.input(0), time_axis, 0);
  const Dim batch = c.dim(x, 1);
  const Value lengths = c.Reshape(c.input(1), {batch});
  const Value time = c.Iota(c.dim(x, 0), 1);
  const Value source = c.Where(c.Less(time, lengths), c.Sub(c.Sub(lengths, 1), time), time);
  const Value tuples = c.Stack({source, c.Broadcast(c.Iota(batch), c.shape(source))}, 2);
  const IndexedRows indexed = FlattenTuples(c, x, tuples, 0);
  return {c.MoveAxis(c.Gather(indexed.rows, indexed.indices, 0), 0, time_axis)};
}

constexpr Row kIndexingRows[] = {
    {"GatherElements", 11, GatherElements},
    {"GatherND", 11, GatherNd},
    {"OneHot", 9, OneHot},
    {"ReverseSequence", 10, ReverseSequence},
    {"Scatter", 9, ScatterElements},
    {"ScatterElements", 11, ScatterElements},
    {"ScatterND", 11, ScatterNd},
    {"TensorScatter", 24, TensorScatter},
};

}  // namespace

Rows IndexingRows() { return kIndexingRows; }

}  // namespace omlite::importer
