#include "omlite/tests/support/random_graph.h"

#include <algorithm>
#include <cmath>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/open_sizes.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/sizes.h"
#include "omlite/ops/tensor/views.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/dice.h"
#include "omlite/tests/support/graphs.h"

namespace omlite::test {
namespace {

using enum ops::Function;
using Kind = ops::Reduce::Kind;

constexpr int64_t kMaxElements = 3000;
constexpr int64_t kMaxOpenElements = 12000;
constexpr float kMaxMagnitude = 30;

/// Grows a graph and computes it alongside, with open sizes at their greatest. A node that is invalid, too
/// large or wild is left out, and its first input stands in for it.
class Grower {
 public:
  Grower(Dice& dice, const ValueTypes& types, const ops::Tensors& inputs, int depth)
      : dice_(dice), depth_(depth) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      Remember(*graph_.AddInput("in" + std::to_string(i), types[i]), inputs[i]);
      for (const Dim& size : types[i].shape) CollectVariables(size, variables_);
    }
    for (const Dim& variable : variables_) greatest_.Set(variable, variable.high());
  }

  void Grow(int64_t steps) {
    using Step = Value (Grower::*)(Value);
    std::vector<Step> kinds = {&Grower::Unary,     &Grower::Binary,     &Grower::Binary,   &Grower::Binary,
                               &Grower::Select,    &Grower::Transpose,  &Grower::Reshape,  &Grower::Slice,
                               &Grower::Broadcast, &Grower::Concat,     &Grower::Concat,   &Grower::Reduce,
                               &Grower::Gather,    &Grower::MatMul,     &Grower::Convolve, &Grower::Convolve,
                               &Grower::Normalize, &Grower::Activation, &Grower::Shuffle,  &Grower::Attention,
                               &Grower::Branch,    &Grower::Loop,       &Grower::Patches};
    if (is_open())
      kinds.insert(kinds.end(),
                   {&Grower::Trim, &Grower::Trim, &Grower::Positions, &Grower::Gram, &Grower::Rename});
    for (int64_t step = 0; step < steps; ++step) {
      const Value x = dice_.OneIn(4) ? dice_.Among(pool_) : pool_.back();
      const Value result = (this->*dice_.Among(kinds))(x);
      if (graph_.type(result).count() != 0) pool_.push_back(result);
    }
  }

  Graph FinishModel() && {
    AddOutput(pool_.back());
    for (int64_t i = dice_.Below(4); i > 0; --i)
      AddOutput(dice_.OneIn(10) ? Weights({2, 3}) : dice_.Among(pool_));
    return std::move(graph_);
  }

 private:
  bool is_open() const { return !variables_.empty(); }

  Value Remember(Value value, const Tensor& tensor) {
    known_.push_back(tensor);
    if (tensor.dtype() == DataType::kF32 && !graph_.info(value).constant && tensor.type().count() > 0)
      pool_.push_back(value);
    return value;
  }
  Value Constant(const Tensor& tensor) { return Remember(graph_.AddConstant(tensor), tensor); }
  Value Number(float number) { return Constant(Tensor::Scalar(number)); }
  /// Along open axes, the front of a table.
  Value Weights(const Dims& shape) {
    const Value table = Constant(NoiseOf({DataType::kF32, shape.high()}, dice_.Below(1000)));
    return shape.is_fixed() ? table
                            : Add(ops::Slice{Dims(shape.size()), shape, Ints(shape.size(), 1)}, {table});
  }
  void AddOutput(Value value) { graph_.AddOutput({"out" + std::to_string(graph_.outputs().size()), value}); }
  Dims ShapeOf(Value value) const { return graph_.type(value).shape; }
  int64_t Rank(Value value) const { return graph_.type(value).rank(); }

  ops::Tensors Known(const Values& values) const {
    ops::Tensors tensors;
    for (const Value value : values) tensors.push_back(known_[IndexOf(value)]);
    return tensors;
  }

  static bool IsTame(const Tensor& tensor) {
    const auto moderate = [](float x) { return std::abs(x) <= kMaxMagnitude; };
    return (tensor.dtype() != DataType::kF32 || std::ranges::all_of(tensor.values<float>(), moderate));
  }

  bool Fits(const ValueType& type) const {
    return type.count().high() <= (is_open() ? kMaxOpenElements : kMaxElements) && type.rank() <= 6;
  }

  Result<ops::Tensors> Compute(const ops::Op& op, const Values& inputs) {
    OMLITE_ASSIGN(const ValueTypes types, op.Infer(graph_.types(inputs)));
    if (!std::ranges::all_of(types, [&](const ValueType& type) { return Fits(type); }))
      return Status(Code::kOutOfRange, "too large");
    std::vector<Graph> bodies;
    for (const Graph* body : ops::BodiesOf(op)) {
      OMLITE_ASSIGN(bodies.emplace_back(), Substituted(*body, greatest_));
    }
    return (bodies.empty() ? ops::Substituted(op, greatest_) : ops::WithBodies(op, std::move(bodies)))
        .Evaluate(Known(inputs));
  }

  Value Add(const ops::Op& op, const Values& inputs, std::optional<Value> stand_in = {}) {
    const Result<ops::Tensors> results = Compute(op, inputs);
    if (!results || !std::ranges::all_of(*results, IsTame)) return stand_in ? *stand_in : inputs[0];
    const Values outputs = *graph_.AddNode(op, inputs, {"n" + std::to_string(graph_.nodes().size())});
    for (size_t i = 0; i < outputs.size(); ++i) {
      // The compiler traces only values that have names.
      graph_.SetName(outputs[i], "t" + std::to_string(depth_) + "_" + std::to_string(known_.size()));
      Remember(outputs[i], (*results)[i]);
    }
    return outputs.back();
  }
  Value Call(ops::Function function, const Values& inputs) { return Add(ops::Elementwise{function}, inputs); }
  Value Commuted(ops::Function function, Value a, Value b) {
    return Add(ops::Elementwise{function}, dice_.OneIn(2) ? Values{a, b} : Values{b, a}, a);
  }

  /// The latest, or any, value whose shape passes.
  template <typename Test>
  Value Find(Value otherwise, Test passes) {
    Values found = pool_;
    std::erase_if(found, [&](Value value) { return !passes(ShapeOf(value)); });
    if (found.empty()) return otherwise;
    return dice_.OneIn(3) ? found.back() : dice_.Among(found);
  }
  Value Like(const Dims& shape) {
    return Find(Weights(shape), [&](const Dims& other) { return other == shape; });
  }

  Value Partner(Value x) {
    Dims shape = ShapeOf(x);
    if (dice_.OneIn(2))
      return Find(x, [&](const Dims& other) { return BroadcastShapes(shape, other).has_value(); });
    if (dice_.OneIn(4)) return Number(dice_.Among<float>({0, 1, -1, 0.5, 2}));
    const int64_t varying = dice_.Among<int64_t>({1, Rank(x) - 1, dice_.Below(Rank(x)), -1});
    for (int64_t axis = 0; axis < Rank(x); ++axis) {
      if (varying >= 0 && axis != varying) shape[axis] = 1;
    }
    while (!shape.empty() && shape[0] == 1 && !dice_.OneIn(4)) shape.erase(shape.begin());
    return Weights(shape);
  }

  Value Unary(Value x) {
    if (dice_.OneIn(6)) return Call(kPow, {x, Number(dice_.Among<float>({1, 2, 3}))});
    if (dice_.OneIn(6)) return Call(kDiv, {x, Number(dice_.Among<float>({1, 3, -7}))});
    return Call(dice_.Among<ops::Function>({kRelu, kRelu, kNeg, kAbs, kTanh, kSigmoid, kErf, kGelu}), {x});
  }

  Value Binary(Value x) {
    const Value partner = Partner(x);  // Compilers differ in the order of arguments.
    return Commuted(dice_.Among<ops::Function>({kAdd, kAdd, kMul, kMul, kSub, kMin, kMax}), x, partner);
  }

  /// Conditions come from the model's own inputs, which no rounding can tip over.
  Value Select(Value x) {
    if (depth_ > 0) return x;
    return Add(ops::Elementwise{kWhere}, {Call(kLess, {graph_.inputs()[0], Number(0)}), x, Partner(x)}, x);
  }

  Value Transpose(Value x) {
    Ints perm = IdentityPermutation(Rank(x));
    for (int64_t i = 1; i < Rank(x); ++i) std::swap(perm[i], perm[dice_.Below(i + 1)]);
    return Add(ops::Transpose{perm}, {x});
  }

  Value Reshape(Value x) {
    Dims shape;
    for (const Dim& size : ShapeOf(x)) {
      const int64_t factor = dice_.Among<int64_t>({1, 2, 3, 5, 7});
      if (!shape.empty() && dice_.OneIn(3)) {
        shape.back() *= size;
      } else if (ExactQuotient(size, factor) && dice_.OneIn(2)) {
        shape.insert(shape.end(), {factor, FloorDiv(size, factor)});
      } else {
        shape.push_back(size);
      }
    }
    if (dice_.OneIn(5)) std::ranges::reverse(shape);
    return Add(ops::Reshape{shape}, {x});
  }

  Value Slice(Value x) {
    ops::Slice slice;
    for (const Dim& size : ShapeOf(x)) {
      const bool whole = !dice_.OneIn(3);
      const int64_t step = whole ? 1 : dice_.Among<int64_t>({1, 1, 2, -1});
      Dim start = whole ? 0 : dice_.Below(size.low());
      if (!whole && !size.is_fixed())
        start = step < 0 ? size - 1 - start : dice_.OneIn(2) ? FloorDiv(size, 2) : start;
      const Dim most = step < 0 ? start + 1 : CeilDiv(size - start, step);
      slice.starts.push_back(start);
      slice.sizes.push_back(whole || dice_.OneIn(2) ? most : Min(most, 1 + dice_.Below(most.high())));
      slice.steps.push_back(step);
    }
    return Add(slice, {x});
  }

  Value Broadcast(Value x) {
    Dims shape = ShapeOf(x);
    if (dice_.OneIn(3)) shape.insert(shape.begin(), 1);
    for (Dim& size : shape) {
      if (size == 1) size = is_open() && dice_.OneIn(3) ? dice_.Among(variables_) : 1 + dice_.Below(3);
    }
    return Add(ops::Broadcast{shape}, {x});
  }

  Value Pad(Value x, int64_t axis) {
    Dims shape = ShapeOf(x);
    shape[axis] = !shape[axis].is_fixed() && dice_.OneIn(2) ? Mod(shape[axis], 3) : dice_.Below(3);
    const Value border = Add(ops::Broadcast{shape}, {Number(dice_.OneIn(4) ? 1 : 0)});
    return Add(ops::Concat{axis}, dice_.OneIn(2) ? Values{border, x, border} : Values{x, border}, x);
  }

  Value Concat(Value x) {
    if (Rank(x) == 0) return x;
    const int64_t axis = dice_.OneIn(2) ? std::min<int64_t>(1, Rank(x) - 1) : dice_.Below(Rank(x));
    if (dice_.OneIn(5)) return Pad(x, axis);
    const auto fits = [&](Dims other) {
      if (std::ssize(other) == Rank(x)) other[axis] = ShapeOf(x)[axis];
      return other == ShapeOf(x);
    };
    Values parts = {x};
    for (int64_t i = dice_.Below(3); i >= 0; --i) parts.push_back(dice_.OneIn(2) ? Find(x, fits) : Unary(x));
    if (dice_.OneIn(3)) Add(ops::Concat{axis}, {parts.begin(), parts.end() - 1});
    return Add(ops::Concat{axis}, parts);
  }

  Ints SomeAxes(Value x) {
    if (dice_.OneIn(2)) return {Rank(x) - 1};
    Ints axes = IdentityPermutation(Rank(x));
    std::erase_if(axes, [&](int64_t) { return dice_.OneIn(2); });
    return axes;
  }

  Value Reduce(Value x) {
    const Value reduced =
        Add(ops::Reduce{dice_.Among<Kind>({Kind::kSum, Kind::kMean, Kind::kMax}), SomeAxes(x)}, {x});
    return dice_.OneIn(3) ? reduced : Commuted(kMul, x, Unary(reduced));
  }

  Value Gather(Value x) {
    if (Rank(x) == 0) return x;
    const int64_t axis = dice_.Below(Rank(x));
    const int64_t size = ShapeOf(x)[axis].low();
    if (size < 1) return x;
    const auto shape = dice_.Among<Shape>({{}, {2}, {3}, {2, 2}});
    Ints indices(Product(shape));
    for (int64_t& index : indices) index = dice_.Below(2 * size) - size;
    return Add(ops::Gather{axis}, {x, Constant(Tensor::Of(shape, indices))});
  }

  Value Decorate(Value x) {
    for (int64_t i = dice_.Below(4); i > 0; --i) x = dice_.OneIn(4) ? Unary(x) : Binary(x);
    return x;
  }

  Value MatMul(Value x) {
    if (Rank(x) < 2) return x;
    const Dims shape = ShapeOf(x);
    if (dice_.OneIn(4)) x = Add(ops::Reshape{{shape[0], Product(std::span(shape).subspan(1))}}, {x});
    const Dim depth = ShapeOf(x).back();
    const Value weights =
        Weights({depth, dice_.Among<Dim>({1, 3, depth.high() % 20 + 1, Min(depth, 20), 17})});
    if (dice_.OneIn(4)) Decorate(Add(ops::MatMul{}, {Unary(x), weights}));
    const Value product = Add(ops::MatMul{}, {x, weights});
    return Decorate(dice_.OneIn(4) ? Reshape(product) : product);
  }

  Value Attention(Value x) {
    if (Rank(x) < 2) return x;
    const Value keys = Commuted(kMul, Add(SwapLastAxes(x), {Like(ShapeOf(x))}), Number(0.5));
    const Value scores = Add(ops::MatMul{}, {Commuted(kMul, x, Number(0.25)), keys});
    const Value mixed =
        Add(ops::MatMul{}, {Add(ops::Softmax{}, {dice_.OneIn(2) ? scores : Binary(scores)}), x});
    return Reshape(Transpose(mixed));
  }

  /// Channels-first, as importers write it.
  Value Convolve(Value x) {
    if (Rank(x) != 3 && Rank(x) != 4) return x;
    if (dice_.OneIn(4)) x = Pad(x, 1 + dice_.Below(Rank(x) - 1));
    const Ints perm = Rank(x) == 3 ? Ints{0, 2, 1} : Ints{0, 2, 3, 1};
    if (!ShapeOf(x)[1].is_fixed()) return x;
    const int64_t channels = ShapeOf(x)[1].value();
    const bool same = dice_.OneIn(2);
    Ints kernel;
    ops::Window window;
    for (int64_t axis = 2; axis < Rank(x); ++axis) {
      const int64_t size = kernel.emplace_back(same ? 1 + (2 * dice_.Below(2)) : 1 + dice_.Below(3));
      window.strides.push_back(same ? 1 : 1 + dice_.Below(2));
      window.pads_before.push_back(same ? size / 2 : dice_.Below(size));
      window.pads_after.push_back(same ? size / 2 : dice_.Below(size));
      // The kernel fits at every size.
      const Dim extent = ShapeOf(x)[axis];
      if (!extent.is_fixed())
        window.pads_after.back() = Max(window.pads_after.back(),
                                       size - window.pads_before.back() - std::max<int64_t>(extent.low(), 1));
    }
    Value y = Add(ops::Transpose{perm}, {x});
    if (dice_.OneIn(4)) {
      y = Add(ops::Pool{dice_.OneIn(2) ? ops::Pool::Kind::kMax : ops::Pool::Kind::kSum, kernel, window}, {y});
    } else {
      const int64_t groups = dice_.Among<int64_t>({1, 1, channels, channels % 2 == 0 ? 2 : 1});
      kernel.insert(kernel.end(), {channels / groups, same ? channels : groups * (1 + dice_.Below(4))});
      y = Add(ops::Conv{window, groups}, {y, Weights(kernel)});
    }
    return Decorate(Add(ops::Transpose{InversePermutation(perm)}, {y}));
  }

  Value Shuffle(Value x) {
    const Dims shape = ShapeOf(x);
    if (shape.size() != 4 || !ExactQuotient(shape[1], 2)) return x;
    const Value split = Add(ops::Reshape{{shape[0], 2, FloorDiv(shape[1], 2), shape[2], shape[3]}}, {x});
    return Add(ops::Reshape{shape}, {Add(ops::Transpose{{0, 2, 1, 3, 4}}, {split})});
  }

  /// A convolution's result, which lies channels-last, under a higher rank that joins its batch and channels.
  /// No strides describe that.
  Value Patches(Value x) {
    x = Convolve(x);
    const Dims shape = ShapeOf(x);
    if (shape.size() < 3) return x;
    Dims split = {shape[0] * shape[1]};
    for (size_t axis = 2; axis < shape.size(); ++axis) {
      const int64_t factor = ExactQuotient(shape[axis], 2) ? 2 : 1;
      split.insert(split.end(), {FloorDiv(shape[axis], factor), factor});
    }
    const Value view = Add(ops::Reshape{split}, {x});
    return dice_.OneIn(4) ? Slice(Broadcast(view)) : Transpose(view);
  }

  /// Mostly `right`, so that a pattern is sometimes intact and sometimes a near miss.
  template <typename T>
  T Usually(T right, T wrong) {
    return dice_.OneIn(8) ? std::move(wrong) : std::move(right);
  }

  Value Normalize(Value x) {
    if (Rank(x) == 0) return x;
    const Ints axes = SomeAxes(x);
    const auto reduce = [&](Kind kind, Value value) {
      return Add(ops::Reduce{Usually(kind, Kind::kSum), Usually(axes, SomeAxes(x))}, {value});
    };
    if (dice_.OneIn(4))
      return Add(ops::LayerNorm{0.25}, {x, Weights({ShapeOf(x).back()}), Weights({ShapeOf(x).back()})});
    if (dice_.OneIn(3)) {
      const Value exp = Call(kExp, {Call(kSub, {x, Add(ops::Reduce{Kind::kMax, axes}, {x})})});
      return Call(kDiv, {exp, reduce(Kind::kSum, Usually(exp, Call(kAdd, {exp, exp})))});
    }
    const Value centered = Call(kSub, {x, reduce(Kind::kMean, x)});
    const Value variance = reduce(Kind::kMean, Call(kPow, {Usually(centered, x), Number(2)}));
    return Decorate(
        Call(kDiv, {Usually(centered, x), Call(kSqrt, {Commuted(kAdd, variance, Number(0.25))})}));
  }

  Value Activation(Value x) {
    const Value same = Usually(x, Like(ShapeOf(x)));
    if (dice_.OneIn(3)) return Commuted(kMul, x, Call(kSigmoid, {same}));
    const Value cubic =
        Commuted(kAdd, same, Commuted(kMul, Call(kPow, {x, Number(3)}), Number(Usually(0.044715F, 0.2F))));
    const Value curve = dice_.OneIn(2) ? Call(kErf, {Call(kDiv, {same, Number(Usually(1.4142135F, 1.2F))})})
                                       : Call(kTanh, {Commuted(kMul, cubic, Number(0.7978846F))});
    const Value gate = Commuted(kAdd, curve, Number(Usually(1.0F, 1.5F)));
    const Value half = Number(Usually(0.5F, 0.6F));
    return dice_.OneIn(2) ? Commuted(kMul, Commuted(kMul, x, half), gate)
                          : Commuted(kMul, Commuted(kMul, x, gate), half);
  }

  /// Cuts an axis to a size from data, which is known only once `x` is.
  Value Trim(Value x) {
    if (depth_ > 0 || Rank(x) == 0) return x;
    const Dim variable =
        Dim::Of({"d" + std::to_string(variables_.size()), dice_.Below(2), 2 + dice_.Below(18), true});
    const Value given =
        Remember(*graph_.AddInput(ToString(variable), {DataType::kI64, {}}), Tensor::Scalar(variable.high()));
    const Value peak = Add(ops::Reshape{}, {Peak(x)});
    const Value zero = Add(ops::Elementwise{kCast, DataType::kI64}, {Call(kLess, {Number(2), peak})});
    Must(graph_.AddNode(ops::Size{variable}, {Call(kAdd, {given, zero})}, {"size"}));
    variables_.push_back(variable);
    greatest_.Set(variable, variable.high());

    ops::Slice slice{Dims(Rank(x)), ShapeOf(x), Ints(Rank(x), 1)};
    const int64_t axis = dice_.Below(Rank(x));
    slice.sizes[axis] = Min(slice.sizes[axis], variable);
    const Value front = Add(slice, {x});
    return dice_.OneIn(3) ? Add(ops::Concat{axis}, {Unary(front), x}) : front;
  }

  /// Reads an axis backwards, or adds the positions along it.
  Value Positions(Value x) {
    if (Rank(x) == 0) return x;
    const int64_t axis = dice_.Below(Rank(x));
    const Value counted = Add(ops::Iota{ShapeOf(x)[axis]}, {}, x);
    if (counted == x) return x;
    if (dice_.OneIn(2)) {
      const Value last = Add(ops::SizeValues{{ShapeOf(x)[axis] - 1}}, {}, x);
      return Add(ops::Gather{axis}, {x, Call(kSub, {last, counted})});
    }
    Dims column(Rank(x) - axis, 1);
    column[0] = ShapeOf(x)[axis];
    const Value floats =
        Add(ops::Elementwise{kCast, DataType::kF32}, {Add(ops::Reshape{column}, {counted})}, x);
    return Commuted(kAdd, x, Call(kMul, {floats, Number(0.125)}));
  }

  /// A product whose depth is the rows of `x`.
  Value Gram(Value x) {
    // Longer sums of both signs cancel so far that their rounding shows.
    if (Rank(x) < 2 || ShapeOf(x)[Rank(x) - 2].high() > 400) return x;
    return Decorate(Add(ops::MatMul{}, {Add(SwapLastAxes(x), {Call(kTanh, {x})}), Unary(x)}));
  }

  /// Gives an open axis a size from data for its name, under a guard, and takes that back after some work.
  Value Rename(Value x) {
    const Dims shape = ShapeOf(x);
    const auto open = std::ranges::find_if(shape, [](const Dim& size) { return !size.is_fixed(); });
    if (depth_ > 0 || open == shape.end() || open->low() == open->high()) return x;
    const Dim variable =
        Dim::Of({"r" + std::to_string(known_.size()), std::max<int64_t>(open->low(), 0), open->high(), true});
    Must(graph_.AddNode(ops::Size{variable}, {Add(ops::Reshape{}, {Add(ops::SizeValues{{*open}}, {}, x)})},
                        {"size"}));
    graph_.AddGuard({Guard::Kind::kEqual, variable, *open, "rename", "the names differ"});
    greatest_.Set(variable, greatest_(*open));
    Dims renamed = shape;
    renamed[open - shape.begin()] = variable;
    return Commuted(kAdd, x, Add(ops::Relabel{shape}, {Decorate(Add(ops::Relabel{renamed}, {x}))}, x));
  }

  ops::Transpose SwapLastAxes(Value x) const {
    Ints swap = IdentityPermutation(Rank(x));
    std::swap(swap[Rank(x) - 1], swap[Rank(x) - 2]);
    return {swap};
  }

  /// At most 1.
  Value Peak(Value x) {
    return Add(ops::Reduce{Kind::kMax, IdentityPermutation(Rank(x))}, {Call(kTanh, {x})});
  }

  Grower BodyOver(const Values& inputs) {
    Grower body(dice_, graph_.types(inputs), Known(inputs), depth_ + 1);
    body.variables_ = variables_;
    body.greatest_ = greatest_;
    return body;
  }

  Values Arguments(Value x) {
    Values arguments = {x};
    for (int64_t i = dice_.Below(4); i > 0; --i)
      arguments.push_back(dice_.OneIn(3) ? dice_.Among(pool_) : Like(ShapeOf(x)));
    return arguments;
  }

  /// Ends a body with outputs shaped as `like`: new values, its inputs in any order, or repeats.
  std::shared_ptr<const Graph> FinishBody(const ValueTypes& like) {
    Grow(dice_.Below(4));
    for (const ValueType& type : like) {
      const Value value = Like(type.shape);
      AddOutput(dice_.OneIn(2) ? value : Commuted(kAdd, value, Like(type.shape)));
    }
    return std::make_shared<const Graph>(std::move(graph_));
  }

  Value Branch(Value x) {
    if (depth_ >= 2) return x;
    Values inputs = Arguments(x);
    const ValueTypes results =
        graph_.types({inputs.begin(), inputs.begin() + 1 + dice_.Below(std::ssize(inputs))});
    const ops::If branch{BodyOver(inputs).FinishBody(results), BodyOver(inputs).FinishBody(results)};
    // A threshold that no tame value comes near.
    const Value peak = Peak(x);
    inputs.insert(inputs.begin(), Call(kLess, {peak, Number(dice_.OneIn(2) ? 2 : -2)}));
    return Add(branch, inputs, x);
  }

  Value Loop(Value x) {
    if (depth_ >= 2) return x;
    Values inputs = Arguments(x);
    const ValueTypes carried =
        graph_.types({inputs.begin(), inputs.begin() + 1 + dice_.Below(std::ssize(inputs))});
    const int64_t trips = dice_.Below(4);
    inputs.insert(inputs.begin(), {Constant(Tensor::Scalar(trips > 0)), Constant(Tensor::Scalar(trips))});

    Grower body = BodyOver(inputs);
    const Value left = body.Call(kSub, {body.graph_.inputs()[1], body.Constant(Tensor::Scalar<int64_t>(1))});
    body.AddOutput(body.Call(kLess, {body.Constant(Tensor::Scalar<int64_t>(0)), left}));
    body.AddOutput(left);
    return Add(ops::While{body.FinishBody(carried)}, inputs, x);
  }

  Dice& dice_;
  int depth_;
  Graph graph_;
  std::vector<Dim> variables_;
  Substitution greatest_;
  ops::Tensors known_;  ///< By value.
  Values pool_;         ///< The f32 values that depend on an input.
};

}  // namespace

RandomCase MakeRandomCase(uint64_t seed) {
  Dice dice(seed);
  Shape shape(dice.Among<int64_t>({1, 2, 3, 3, 4, 4, 4}));
  for (int64_t& size : shape) size = dice.Among<int64_t>({1, 2, 3, 4, 5, 6, 7, 9});
  if (shape.size() == 4) shape[0] = 1 + dice.Below(2);
  ops::Tensors inputs;
  for (int64_t i = dice.Below(2); i >= 0; --i)
    inputs.push_back(NoiseOf({DataType::kF32, shape}, dice.Below(1000)));

  Grower grower(dice, ops::TypesOf(inputs), inputs, 0);
  grower.Grow(2 + dice.Below(12));
  return {std::move(grower).FinishModel(), inputs};
}

Graph MakeRangedGraph(uint64_t seed) {
  Dice dice(seed);
  ValueType type{DataType::kF32, Dims(dice.Among<int64_t>({1, 2, 2, 3, 3, 4, 4, 4}))};
  const int64_t surely_open = dice.Below(type.rank());
  for (int64_t axis = 0; axis < type.rank(); ++axis) {
    const bool is_batch = axis == 0 && type.rank() > 2;
    const int64_t most =
        is_batch ? 1 + dice.Below(3) : dice.Among<int64_t>({2, 3, 4, 6, 9, 17, type.rank() > 3 ? 12 : 40});
    const bool open = axis == surely_open || dice.OneIn(axis == 1 ? 5 : 2);
    const int64_t least = std::min(dice.Among<int64_t>({0, 1, 1, 1, 2, 3}), most - 1);
    type.shape[axis] = open ? Dim::Of({"s" + std::to_string(axis), least, most}) : most;
  }
  ops::Tensors inputs;
  for (int64_t i = dice.Below(2); i >= 0; --i) inputs.push_back(NoiseOf(type.bound(), dice.Below(1000)));
  Grower grower(dice, ValueTypes(inputs.size(), type), inputs, 0);
  grower.Grow(2 + dice.Below(8));
  return std::move(grower).FinishModel();
}

}  // namespace omlite::test
