// Operators whose results are known at conversion, and masks made from positions.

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
  return {c.Broadcast(c.Reshape(fill, {}), c.ToInts(c.input(0), "the shape"))};
}

Values ShapeOf(Context& c) {
  const Shape shape = c.shape(c.input(0));
  const auto [start, count] = ShapeSpan(c, std::ssize(shape));
  return {c.IndexList({shape.begin() + start, shape.begin() + start + count})};
}

Values SizeOfInput(Context& c) { return {c.Index(c.count(c.input(0)))}; }

int64_t RangeLength(Context& c) {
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

Values Range(Context& c) {
  c.Ignore("stash_type");
  return {Progression(c, c.input(0), c.input(2), RangeLength(c))};
}

/// For each element of the last two axes of `x`, its column minus its row.
Value Diagonals(Context& c, Value x) { return c.Sub(c.Iota(c.dim(x, -1)), c.Iota(c.dim(x, -2), 1)); }

Values EyeLike(Context& c) {
  const Value x = c.input(0);
  Require(c.rank(x) == 2, "the input must be a matrix");
  return {c.Cast(c.Equal(Diagonals(c, x), c.Index(c.Int("k", 0))), c.Type("dtype", c.dtype(x)))};
}

Values Trilu(Context& c) {
  const Value x = c.input(0);
  const Value k = c.has_input(1) ? c.Reshape(c.input(1), {}) : c.Index(0);
  const Value diagonals = Diagonals(c, x);
  return {c.Where(c.Flag("upper", true) ? c.Less(diagonals, k) : c.Less(k, diagonals),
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
