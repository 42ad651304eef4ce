#include "omlite/graph/builder.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/graph/elements.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/views.h"

namespace omlite {
namespace {

/// An axis out of range is left for the operator to refuse.
int64_t FromFront(int64_t axis, Symbol x) {
  const int64_t rank = x.type().rank();
  return axis < 0 && axis >= -rank ? axis + rank : axis;
}

}  // namespace

TensorType Symbol::type() const {
  return builder_ != nullptr && builder_->status_.ok() ? builder_->graph_.type(value_).bound() : TensorType{};
}

Symbol Symbol::Combine(ops::Function function, Symbol a, Symbol b) {
  GraphBuilder* builder = a.builder_ != nullptr ? a.builder_ : b.builder_;
  return builder != nullptr ? builder->Apply(function, {a, b}) : Symbol();
}

Symbol Symbol::Number(double number) const {
  const DataType dtype = type().dtype;
  if (dtype == DataType::kUndefined) return {};
  const Tensor given = Tensor::Scalar(number);
  const Tensor cast = CastTo(given, dtype);
  if (IsFloat(dtype) || CastTo(cast, DataType::kF64).values<double>()[0] == number)
    return builder_->Constant(cast);
  return builder_->Fail(Error(Code::kInvalidArgument, "{} is not a value of type {}; cast the tensor first",
                              number, Name(dtype)));
}

Symbol GraphBuilder::Fail(Status status) {
  if (status_.ok()) status_ = std::move(status);
  return {};
}

bool GraphBuilder::Owns(Symbol symbol, std::string_view place) {
  if (symbol.builder_ != this)
    Fail(Error(Code::kInvalidArgument, "{}: a symbol was not made by this builder", place));
  return status_.ok();
}

Symbol GraphBuilder::Input(std::string name, const TensorType& type) {
  for (const Value input : graph_.inputs()) {
    if (graph_.info(input).name == name)
      return Fail(Error(Code::kInvalidArgument, "two inputs are named '{}'", name));
  }
  const Result<Value> value = graph_.AddInput(std::move(name), type);
  return value ? Symbol(this, *value) : Fail(value.status());
}

Symbol GraphBuilder::Constant(Tensor tensor) {
  if (const Status status = Validate(tensor.type()); !status) return Fail(At("a constant", status));
  return {this, graph_.AddConstant(std::move(tensor))};
}

Symbol GraphBuilder::Constant(Shape shape, const std::vector<float>& values) {
  if (CheckedBytes(DataType::kF32, shape) != std::ssize(values) * SizeOf(DataType::kF32)) {
    return Fail(Error(Code::kInvalidArgument, "a constant of shape {} is given {} values", ToString(shape),
                      values.size()));
  }
  return Constant(Tensor::Of(std::move(shape), values));
}

void GraphBuilder::Output(std::string name, Symbol value) {
  if (std::ranges::count(graph_.outputs(), name, &GraphOutput::name) > 0) {
    Fail(Error(Code::kInvalidArgument, "two outputs are named '{}'", name));
  }
  if (Owns(value, fmt::format("output '{}'", name))) graph_.AddOutput({std::move(name), value.value_});
}

Result<Graph> GraphBuilder::Finish() {
  if (graph_.outputs().empty()) Fail(Error(Code::kInvalidArgument, "the graph has no output; call Output()"));
  if (!status_) return status_;
  Fail(Error(Code::kInvalidArgument, "the builder has already given its graph away"));
  return std::exchange(graph_, {});
}

std::vector<Symbol> GraphBuilder::Apply(const ops::Op& op, const std::vector<Symbol>& inputs, size_t count) {
  const std::string name = fmt::format("{}_{}", op.name(), graph_.nodes().size());
  const std::string place = fmt::format("node '{}'", name);
  std::vector<Symbol> symbols(count);
  Values values;
  for (const Symbol input : inputs) {
    if (Owns(input, place)) values.push_back(input.value_);
  }
  if (!status_) return symbols;

  const Result<Values> results = graph_.AddNode(op, std::move(values), {name});
  if (!results) {
    Fail(At(place, results.status()));
  } else if (results->size() != count) {
    Fail(Error(Code::kInvalidArgument, "{}: it has {} results, not {}", place, results->size(), count));
  } else {
    for (size_t i = 0; i < count; ++i) symbols[i] = {this, (*results)[i]};
  }
  return symbols;
}

Symbol GraphBuilder::Apply(const ops::Op& op, const std::vector<Symbol>& inputs) {
  return Apply(op, inputs, 1)[0];
}

Symbol GraphBuilder::Apply(ops::Function function, const std::vector<Symbol>& operands) {
  return Apply(ops::Elementwise{function}, operands);
}

Symbol GraphBuilder::Cast(Symbol x, DataType to) {
  return Apply(ops::Elementwise{ops::Function::kCast, to}, {x});
}

Symbol GraphBuilder::MatMul(Symbol a, Symbol b) { return Apply(ops::MatMul{}, {a, b}); }

Symbol GraphBuilder::Conv(Symbol x, Symbol weights, const ops::Window& window, int64_t groups) {
  return Apply(ops::Conv{window, groups}, {x, weights});
}

Symbol GraphBuilder::MaxPool(Symbol x, Ints kernel, const ops::Window& window) {
  return Apply(ops::Pool{ops::Pool::Kind::kMax, std::move(kernel), window}, {x});
}

Symbol GraphBuilder::Reduce(ops::Reduce::Kind kind, Symbol x, Ints axes) {
  for (int64_t& axis : axes) axis = FromFront(axis, x);
  std::ranges::sort(axes);
  return Apply(ops::Reduce{kind, std::move(axes)}, {x});
}

Symbol GraphBuilder::Softmax(Symbol x) { return Apply(ops::Softmax{}, {x}); }

Symbol GraphBuilder::LayerNorm(Symbol x, Symbol scale, Symbol bias, float epsilon) {
  return Apply(ops::LayerNorm{epsilon}, {x, scale, bias});
}

Symbol GraphBuilder::Reshape(Symbol x, Shape shape) {
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    const int64_t known = CheckedBytes(DataType::kU8, shape).value_or(0);
    const int64_t count = x.type().count();
    *open = known > 0 && count % known == 0 ? count / known : -1;
  }
  return Apply(ops::Reshape{shape}, {x});
}

Symbol GraphBuilder::Transpose(Symbol x, Ints perm) {
  for (int64_t& axis : perm) axis = FromFront(axis, x);
  return Apply(ops::Transpose{std::move(perm)}, {x});
}

Symbol GraphBuilder::Slice(Symbol x, int64_t axis, int64_t start, int64_t size) {
  if (!Owns(x, "Slice")) return {};
  const TensorType type = x.type();
  axis = FromFront(axis, x);
  if (axis < 0 || axis >= type.rank())
    return Fail(Error(Code::kInvalidArgument, "Slice: {} has no axis {}", ToString(type), axis));
  ops::Slice slice{Ints(type.rank(), 0), type.shape, Ints(type.rank(), 1)};
  slice.starts[axis] = start;
  slice.sizes[axis] = size;
  return Apply(slice, {x});
}

Symbol GraphBuilder::Concat(const std::vector<Symbol>& parts, int64_t axis) {
  return Apply(ops::Concat{parts.empty() ? axis : FromFront(axis, parts[0])}, parts);
}

Symbol GraphBuilder::Gather(Symbol data, Symbol indices, int64_t axis) {
  return Apply(ops::Gather{FromFront(axis, data)}, {data, indices});
}

}  // namespace omlite
