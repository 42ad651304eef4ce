#pragma once

// Graphs written in C++:
//
//   GraphBuilder g;
//   const Symbol x = g.Input("x", {DataType::kF32, {1, 8}});
//   g.Output("y", g.Relu(g.MatMul(x, g.Constant(weights)) + 0.5));
//   Result<Graph> graph = g.Finish();

#include <cstdint>
#include <string>
#include <vector>

#include "omlite/graph/graph.h"
#include "omlite/ops/math/expression.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/window.h"

namespace omlite {

class GraphBuilder;

/// A tensor of a graph that is being built. Cheap to copy; its builder must outlive it.
class Symbol {
 public:
  Symbol() = default;

  /// Has no element type once the builder has failed.
  TensorType type() const;

  /// These broadcast as in NumPy. A number takes the element type of the other operand.
  friend Symbol operator+(Symbol a, Symbol b) { return Combine(ops::Function::kAdd, a, b); }
  friend Symbol operator-(Symbol a, Symbol b) { return Combine(ops::Function::kSub, a, b); }
  friend Symbol operator*(Symbol a, Symbol b) { return Combine(ops::Function::kMul, a, b); }
  friend Symbol operator/(Symbol a, Symbol b) { return Combine(ops::Function::kDiv, a, b); }
  friend Symbol operator+(Symbol a, double b) { return a + a.Number(b); }
  friend Symbol operator-(Symbol a, double b) { return a - a.Number(b); }
  friend Symbol operator*(Symbol a, double b) { return a * a.Number(b); }
  friend Symbol operator/(Symbol a, double b) { return a / a.Number(b); }
  friend Symbol operator+(double a, Symbol b) { return b.Number(a) + b; }
  friend Symbol operator-(double a, Symbol b) { return b.Number(a) - b; }
  friend Symbol operator*(double a, Symbol b) { return b.Number(a) * b; }
  friend Symbol operator/(double a, Symbol b) { return b.Number(a) / b; }

 private:
  friend class GraphBuilder;

  Symbol(GraphBuilder* builder, Value value) : builder_(builder), value_(value) {}
  static Symbol Combine(ops::Function function, Symbol a, Symbol b);
  Symbol Number(double number) const;

  GraphBuilder* builder_ = nullptr;
  Value value_{};
};

/// Builds one Graph. The first error sticks: later calls do nothing, and Finish() returns it, so calls need
/// no checks of their own. Nodes are named "Conv_0", "Relu_1"... in errors and profiles. A negative axis
/// counts from the end. For one thread at a time; only std::bad_alloc is ever thrown.
class GraphBuilder {
 public:
  GraphBuilder() = default;
  GraphBuilder(const GraphBuilder&) = delete;
  GraphBuilder& operator=(const GraphBuilder&) = delete;

  Symbol Input(std::string name, const TensorType& type);
  /// Shares the elements.
  Symbol Constant(Tensor tensor);
  /// Fails unless there is one value for each element of `shape`.
  Symbol Constant(Shape shape, const std::vector<float>& values);
  void Output(std::string name, Symbol value);
  const Status& status() const { return status_; }
  /// The graph, or the first error. The builder is then used up.
  Result<Graph> Finish();

  /// Any operator of omlite/ops, or an If or While of omlite/graph/control_flow.h, that has one result.
  Symbol Apply(const ops::Op& op, const std::vector<Symbol>& inputs);
  /// The same for an operator with `count` results. There are as many symbols even after an error.
  std::vector<Symbol> Apply(const ops::Op& op, const std::vector<Symbol>& inputs, size_t count);
  /// Any elementwise function but a cast.
  Symbol Apply(ops::Function function, const std::vector<Symbol>& operands);

  Symbol Relu(Symbol x) { return Apply(ops::Function::kRelu, {x}); }
  Symbol Sigmoid(Symbol x) { return Apply(ops::Function::kSigmoid, {x}); }
  Symbol Tanh(Symbol x) { return Apply(ops::Function::kTanh, {x}); }
  Symbol Gelu(Symbol x) { return Apply(ops::Function::kGelu, {x}); }
  Symbol Cast(Symbol x, DataType to);

  /// a[..., M, K] times b[..., K, N].
  Symbol MatMul(Symbol a, Symbol b);
  /// Channels-last: x[N, spatial..., C] and weights[kernel..., C / groups, O].
  Symbol Conv(Symbol x, Symbol weights, const ops::Window& window = {}, int64_t groups = 1);
  Symbol MaxPool(Symbol x, Ints kernel, const ops::Window& window = {});
  /// The reduced axes stay, with size 1.
  Symbol Reduce(ops::Reduce::Kind kind, Symbol x, Ints axes);
  /// Along the last axis, as is LayerNorm.
  Symbol Softmax(Symbol x);
  Symbol LayerNorm(Symbol x, Symbol scale, Symbol bias, float epsilon = 1e-5F);

  /// One size may be -1, for whatever remains.
  Symbol Reshape(Symbol x, Shape shape);
  Symbol Transpose(Symbol x, Ints perm);
  Symbol Slice(Symbol x, int64_t axis, int64_t start, int64_t size);
  Symbol Concat(const std::vector<Symbol>& parts, int64_t axis);
  Symbol Gather(Symbol data, Symbol indices, int64_t axis = 0);

 private:
  friend class Symbol;

  Symbol Fail(Status status);
  /// Fails, as `place`, if the symbol is not this builder's.
  bool Owns(Symbol symbol, std::string_view place);

  Graph graph_;
  Status status_;
};

}  // namespace omlite
