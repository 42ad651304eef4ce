#include "omlite/importers/builder.h"

#include <algorithm>
#include <numeric>

#include "omlite/importers/conform.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/sizes.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {

int64_t Axis(int64_t axis, int64_t rank) {
  Require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Ints Axes(Ints axes, int64_t rank) {
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    *axis = Axis(*axis, rank);
    Require(std::find(axes.begin(), axis, *axis) == axis, "axis {} is listed twice", *axis);
  }
  return axes;
}

Ints AxisRange(int64_t from, int64_t to) {
  Ints axes(std::max<int64_t>(to - from, 0));
  std::iota(axes.begin(), axes.end(), from);
  return axes;
}

Dim Builder::dim(Value x, int64_t axis) const { return workspace_.type(x).shape[Axis(axis, rank(x))]; }

Value Builder::Scalar(DataType type, double number) {
  return Constant(Converted(Tensor::Scalar(number), type));
}

Values Builder::EmitAll(const ops::Op& op, const Values& inputs) {
  return workspace_.AddNode(op, Conformed(*this, op, inputs), origin_);
}

Value Builder::Index(const Dim& number) {
  return number.is_fixed() ? Constant(Tensor::Scalar(number.value())) : Reshape(IndexList({number}), {});
}

Value Builder::Iota(const Dim& size, int64_t trailing) {
  if (!size.is_fixed()) return Trail(Emit(ops::Iota{size}, {}), trailing);
  const int64_t count = std::max<int64_t>(size.value(), 0);
  CheckComputable({DataType::kI64, {count}});
  return Trail(Constant(Tensor::Of({count}, AxisRange(0, count))), trailing);
}

Tensor Builder::Evaluate(Value x, std::string_view what) {
  const ValueType wanted = type(x);
  if (IsConstant(x)) return workspace_.Evaluate(x);
  if (IsTracked(wanted)) {
    const Numbers numbers = workspace_.NumbersOf(x, origin_);
    if (std::ranges::all_of(numbers, &Number::is_fixed)) return ConstantOfNumbers(numbers, wanted.fixed());
  }
  Refuse(Code::kUnknownShape, "{} must be known at conversion, but {}", what, workspace_.HowToFix({x}, {}));
}

Ints Builder::ToInts(Value x, std::string_view what) {
  Require(!IsFloat(dtype(x)), "{} must be an integer tensor, not {}", what, Name(dtype(x)));
  CheckComputable({DataType::kI64, shape(x).high()});
  const Tensor tensor = Converted(Evaluate(x, what), DataType::kI64);
  return {tensor.values<int64_t>().begin(), tensor.values<int64_t>().end()};
}

int64_t Builder::ToInt(Value x, std::string_view what) {
  Require(count(x) == 1, "{} must be one number, not {}", what, count(x));
  return ToInts(x, what)[0];
}

std::vector<double> Builder::ToDoubles(Value x, std::string_view what) {
  CheckComputable({DataType::kF64, shape(x).high()});
  const Tensor tensor = Converted(Evaluate(x, what), DataType::kF64);
  return {tensor.values<double>().begin(), tensor.values<double>().end()};
}

double Builder::ToDouble(Value x, std::string_view what) {
  Require(count(x) == 1, "{} must be one number, not {}", what, count(x));
  return ToDoubles(x, what)[0];
}

Value Builder::AsValue(const Operand& operand, DataType type) {
  if (operand.value != kOmitted) return operand.value;
  if (!operand.size) return Scalar(type, operand.number);
  return operand.size->is_fixed() ? Constant(Converted(Tensor::Scalar(operand.size->value()), type))
                                  : Cast(Index(*operand.size), type);
}

Value Builder::Apply(Function function, std::initializer_list<Operand> operands) {
  // The last value decides, since the first one of a Where is its condition.
  DataType common = DataType::kUndefined;
  for (const Operand& operand : operands) {
    if (operand.value != kOmitted) common = dtype(operand.value);
  }
  Values inputs;
  for (const Operand& operand : operands) inputs.push_back(AsValue(operand, common));
  return Emit(ops::Elementwise{function}, inputs);
}

Value Builder::Cast(Value x, DataType to) {
  return dtype(x) == to ? x : Emit(ops::Elementwise{Function::kCast, to}, {x});
}

Value Builder::Widen(Value x) {
  return IsFloat(dtype(x)) && SizeOf(dtype(x)) < 4 ? Cast(x, DataType::kF32) : x;
}

Value Builder::Reshape(Value x, const Dims& target) {
  return shape(x) == target ? x : Emit(ops::Reshape{target}, {x});
}

Value Builder::Unsqueeze(Value x, int64_t axis) {
  Dims target = shape(x);
  target.insert(target.begin() + Axis(axis, rank(x) + 1), 1);
  return Reshape(x, target);
}

Value Builder::Squeeze(Value x, int64_t axis) {
  Require(MayEqual(dim(x, axis), 1), "axis {} has size {}, not 1", axis, dim(x, axis));
  Dims target = shape(x);
  target[Axis(axis, rank(x))] = 1;
  x = Conform(x, target, "the squeezed tensor");
  target.erase(target.begin() + Axis(axis, rank(x)));
  return Reshape(x, target);
}

Value Builder::Trail(Value x, int64_t trailing) {
  Dims target = shape(x);
  target.resize(target.size() + std::max<int64_t>(trailing, 0), 1);
  return Reshape(x, target);
}

Value Builder::Transpose(Value x, const Ints& perm) {
  return perm == AxisRange(0, rank(x)) ? x : Emit(ops::Transpose{perm}, {x});
}

Value Builder::MoveAxis(Value x, int64_t from, int64_t to) {
  from = Axis(from, rank(x));
  Ints perm = AxisRange(0, rank(x));
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + Axis(to, rank(x)), from);
  return Transpose(x, perm);
}

Value Builder::Slice(Value x, int64_t axis, Dim start, const Dim& size, int64_t step) {
  axis = Axis(axis, rank(x));
  if (size == 0) start = 0;
  if (size == 0 || size == 1) step = 1;
  if (start == 0 && step == 1 && size == dim(x, axis)) return x;
  ops::Slice slice{Ints(rank(x), 0), shape(x), Ints(rank(x), 1)};
  slice.starts[axis] = start;
  slice.sizes[axis] = size;
  slice.steps[axis] = step;
  return Emit(slice, {x});
}

Value Builder::Broadcast(Value x, const Dims& target) {
  return shape(x) == target ? x : Emit(ops::Broadcast{target}, {x});
}

Value Builder::Concat(const Values& parts, int64_t axis) {
  Require(!parts.empty(), "there is nothing to join");
  axis = Axis(axis, rank(parts[0]));
  return parts.size() == 1 ? parts[0] : Emit(ops::Concat{axis}, parts);
}

Value Builder::Stack(const Values& parts, int64_t axis) {
  Values rows;
  for (const Value part : parts) rows.push_back(Unsqueeze(part, axis));
  return Concat(rows, axis);
}

Value Builder::Pad(Value x, int64_t axis, const Dim& before, const Dim& after, const Operand& fill) {
  const auto border = [&](const Dim& size) {
    Dims target = shape(x);
    target[Axis(axis, rank(x))] = size;
    return Broadcast(Reshape(AsValue(fill, dtype(x)), {}), target);
  };
  Values parts;
  if (before != 0) parts.push_back(border(before));
  parts.push_back(x);
  if (after != 0) parts.push_back(border(after));
  return Concat(parts, axis);
}

Value Builder::Gather(Value x, Value indices, int64_t axis) {
  return Emit(ops::Gather{Axis(axis, rank(x))}, {x, indices});
}

Value Builder::Reduce(ReduceKind kind, Value x, Ints axes) {
  std::ranges::sort(axes);
  return axes.empty() ? x : Emit(ops::Reduce{kind, std::move(axes)}, {x});
}

Value Builder::MatMul(Value a, Value b) {
  Require(rank(a) > 0 && rank(b) > 0, "a matrix product cannot take a scalar");
  const bool row = rank(a) == 1;
  const bool column = rank(b) == 1;
  const Value left = row ? Unsqueeze(a, 0) : a;
  const Value right = column ? Unsqueeze(b, 1) : b;
  Value product = Emit(ops::MatMul{}, {left, right});
  if (row) product = Squeeze(product, rank(product) - 2);
  return column ? Squeeze(product, rank(product) - 1) : product;
}

Value Builder::Softmax(Value x, int64_t axis) {
  const int64_t last = rank(x) - 1;
  return MoveAxis(Emit(ops::Softmax{}, {MoveAxis(x, axis, last)}), last, axis);
}

}  // namespace omlite::importer
