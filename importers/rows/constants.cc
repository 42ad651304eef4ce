// Operators whose results follow from constants and shapes, and masks made from positions.

#include <cmath>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"

namespace omlite::importer {
namespace {

Tensor ConstantAttribute(Context& c) {
  if (c.Has("value_float")) return Tensor::Scalar(c.Float("value_float"));
  if (c.Has("value_int")) return Tensor::Scalar(c.Int("value_int"));
  if (c.Has("value_floats")) {
    const std::vector<float> values = c.FloatList("value_floats");
    return Tensor::Of({std::ssize(values)}, values);
  }
  if (c.Has("value_ints")) {
    const Ints values = c.IntList("value_ints");
    return Tensor::Of({std::ssize(values)}, values);
  }
  if (c.Has("value_string") || c.Has("value_strings"))
    Unsupported("tensors of type string are not supported");
  return c.TensorAttribute(c.Has("sparse_value") ? "sparse_value" : "value");
}

Values ConstantValue(Context& c) { return {c.Constant(ConstantAttribute(c))}; }

Values ConstantOfShape(Context& c) {
  const Value fill = c.Constant(c.Has("value") ? c.TensorAttribute("value") : Tensor::Scalar(0.0F));
  return {c.Broadcast(c.Reshape(fill, {}), c.ToSizes(c.input(0), "the shape"))};
}

Values ShapeOf(Context& c) {
  const Dims shape = c.shape(c.input(0));
  const auto [start, count] = ShapeSpan(c, std::ssize(shape));
  return {c.IndexList({shape.begin() + start, shape.begin() + start + count})};
}

Values SizeOfInput(Context& c) { return {c.Index(c.count(c.input(0)))}; }

int64_t FixedRangeLength(Context& c) {
  const double delta = c.ToDouble(c.input(2), "the delta");
  Require(delta != 0, "the delta is 0");
  if (IsFloat(c.dtype(c.input(0)))) {
    const Value span = c.Sub(c.Widen(c.input(1)), c.Widen(c.input(0)));
    const double length = std::ceil(c.ToDouble(span, "the range") / delta);
    Require(length < 0x1p62, "the range has no end");
    return length > 0 ? static_cast<int64_t>(length) : 0;
  }
  const int64_t span = Plus(c.ToInt(c.input(1), "the limit"), Times(c.ToInt(c.input(0), "the start"), -1));
  const int64_t step = c.ToInt(c.input(2), "the delta");
  const int64_t sign = step > 0 ? 1 : -1;
  return CeilDiv(std::max<int64_t>(Times(span, sign), 0), Times(step, sign));
}

Dim RangeLength(Context& c) {
  if (std::ranges::all_of(c.inputs(), [&](Value x) { return c.IsConstant(x); })) return FixedRangeLength(c);
  const bool is_float = IsFloat(c.dtype(c.input(0)));
  const auto operand = [&](size_t index) {
    const Value x = c.Reshape(c.input(index), {});
    return is_float ? c.Widen(x) : c.Cast(x, DataType::kI64);
  };
  const Value span = c.Sub(operand(1), operand(0));
  const Value delta = operand(2);
  if (!is_float && c.IsConstant(delta)) {
    const int64_t step = c.ToInt(delta, "the delta");
    Require(step != 0, "the delta is 0");
    const int64_t sign = step > 0 ? 1 : -1;
    return c.AsSize(CeilDiv(Max(c.ToDim(span, "the range") * sign, 0), Times(step, sign)));
  }
  const Value length =
      is_float
          ? c.Apply(Function::kCeil, {c.Div(c.Cast(span, DataType::kF64), c.Cast(delta, DataType::kF64))})
          : c.Div(c.Add(span, c.Sub(delta, c.Apply(Function::kSign, {delta}))), delta);
  return c.AsSize(Max(c.ToDim(c.Cast(length, DataType::kI64), "the range"), 0));
}

Values Range(Context& c) {
  c.Ignore("stash_type");
  return {Progression(c, c.input(0), c.input(2), RangeLength(c))};
}

/// Over the last two axes of `x`: each element's column, and the column in which its row meets diagonal `k`.
std::pair<Value, Value> ColumnsAndDiagonal(Context& c, Value x, Value k) {
  const Value columns = ComparablePositions(c, c.dim(x, -1), 0, c.dim(x, -2));
  return {columns, c.Add(ComparablePositions(c, c.dim(x, -2), 1, c.dim(x, -1)), c.Cast(k, c.dtype(columns)))};
}

Values EyeLike(Context& c) {
  const Value x = c.input(0);
  Require(c.rank(x) == 2, "the input must be a matrix");
  const auto [columns, diagonal] = ColumnsAndDiagonal(c, x, c.Index(c.Int("k", 0)));
  return {c.Cast(c.Equal(columns, diagonal), c.Type("dtype", c.dtype(x)))};
}

Values Trilu(Context& c) {
  const Value x = c.input(0);
  const auto [columns, diagonal] =
      ColumnsAndDiagonal(c, x, c.has_input(1) ? c.Reshape(c.input(1), {}) : c.Index(0));
  return {c.Where(c.Flag("upper", true) ? c.Less(columns, diagonal) : c.Less(diagonal, columns),
                  c.Scalar(c.dtype(x), 0), x)};
}

constexpr Row kConstantRows[] = {
    {"Constant", 1, ConstantValue}, {"ConstantOfShape", 9, ConstantOfShape},
    {"EyeLike", 9, EyeLike},        {"Range", 11, Range},
    {"Shape", 1, ShapeOf},          {"Size", 1, SizeOfInput},
    {"Trilu", 14, Trilu},
};

}  // namespace

Rows ConstantRows() { return kConstantRows; }

}  // namespace omlite::importer
