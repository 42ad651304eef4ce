#include "omlite/tests/support/random_graph.h"

#include <algorithm>
#include <cmath>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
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
#include "omlite/ops/tensor/views.h"
#include "omlite/tests/support/dice.h"
#include "omlite/tests/support/graphs.h"

namespace omlite::test {
namespace {

using enum ops::Function;
using Kind = ops::Reduce::Kind;

constexpr int64_t kMaxElements = 3000;
constexpr float kMaxMagnitude = 30;

/// Grows a graph and computes it alongside. A node that is invalid, too large or wild is left out, and its
/// first input stands in for it.
class Grower {
 public:
  Grower(Dice& dice, const ops::Tensors& inputs, int depth) : dice_(dice), depth_(depth) {
    for (const Tensor& input : inputs)
      Remember(*graph_.AddInput("in" + std::to_string(known_.size()), input.type()), input);
  }

  void Grow(int64_t steps) {
    using Step = Value (Grower::*)(Value);
    const std::vector<Step> kinds = {
        &Grower::Unary,     &Grower::Binary,    &Grower::Binary,     &Grower::Binary,    &Grower::Select,
        &Grower::Transpose, &Grower::Reshape,   &Grower::Slice,      &Grower::Broadcast, &Grower::Concat,
        &Grower::Concat,    &Grower::Reduce,    &Grower::Gather,     &Grower::MatMul,    &Grower::Convolve,
        &Grower::Convolve,  &Grower::Normalize, &Grower::Activation, &Grower::Shuffle,   &Grower::Attention,
        &Grower::Branch,    &Grower::Loop,      &Grower::Patches};
    for (int64_t step = 0; step < steps; ++step) {
      const Value x = dice_.OneIn(4) ? dice_.Among(pool_) : pool_.back();
      const Value result = (this->*dice_.Among(kinds))(x);
      if (graph_.type(result).count() > 0) pool_.push_back(result);
    }
  }

  Graph FinishModel() && {
    AddOutput(pool_.back());
    for (int64_t i = dice_.Below(4); i > 0; --i)
      AddOutput(dice_.OneIn(10) ? Weights({2, 3}) : dice_.Among(pool_));
    return std::move(graph_);
  }

 private:
  Value Remember(Value value, const Tensor& tensor) {
    known_.push_back(tensor);
    if (tensor.dtype() == DataType::kF32 && !graph_.info(value).constant && tensor.type().count() > 0)
      pool_.push_back(value);
    return value;
  }
  Value Constant(const Tensor& tensor) { return Remember(graph_.AddConstant(tensor), tensor); }
  Value Number(float number) { return Constant(Tensor::Scalar(number)); }
  Value Weights(const Shape& shape) { return Constant(NoiseOf({DataType::kF32, shape}, dice_.Below(1000))); }
  void AddOutput(Value value) { graph_.AddOutput({"out" + std::to_string(graph_.outputs().size()), value}); }
  Shape ShapeOf(Value value) const { return graph_.type(value).shape; }
  int64_t Rank(Value value) const { return graph_.type(value).rank(); }

  ops::Tensors Known(const Values& values) const {
    ops::Tensors tensors;
    for (const Value value : values) tensors.push_back(known_[IndexOf(value)]);
    return tensors;
  }

  static bool IsTame(const Tensor& tensor) {
    const auto moderate = [](float x) { return std::abs(x) <= kMaxMagnitude; };
    return tensor.type().count() <= kMaxElements && tensor.type().rank() <= 6 &&
           (tensor.dtype() != DataType::kF32 || std::ranges::all_of(tensor.values<float>(), moderate));
  }

  Value Add(const ops::Op& op, const Values& inputs, std::optional<Value> stand_in = {}) {
    const Result<ops::Tensors> results = op.Evaluate(Known(inputs));
    if (!results || !std::ranges::all_of(*results, IsTame)) return stand_in.value_or(inputs[0]);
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
  Value Like(const Shape& shape) {
    return Find(Weights(shape), [&](const Shape& other) { return other == shape; });
  }

  Value Partner(Value x) {
    Shape shape = ShapeOf(x);
    if (dice_.OneIn(2))
      return Find(x, [&](const Shape& other) { return BroadcastShapes(shape, other).has_value(); });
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
    Shape shape;
    for (const int64_t size : ShapeOf(x)) {
      const int64_t factor = dice_.Among<int64_t>({1, 2, 3, 5, 7});
      if (!shape.empty() && dice_.OneIn(3)) {
        shape.back() *= size;
      } else if (size % factor == 0 && dice_.OneIn(2)) {
        shape.insert(shape.end(), {factor, size / factor});
      } else {
        shape.push_back(size);
      }
    }
    if (dice_.OneIn(5)) std::ranges::reverse(shape);
    return Add(ops::Reshape{shape}, {x});
  }

  Value Slice(Value x) {
    ops::Slice slice;
    for (const int64_t size : ShapeOf(x)) {
      const bool whole = !dice_.OneIn(3);
      const int64_t step = whole ? 1 : dice_.Among<int64_t>({1, 1, 2, -1});
      const int64_t start = whole ? 0 : dice_.Below(size);
      const int64_t most = step < 0 ? start + 1 : CeilDiv(size - start, step);
      slice.starts.push_back(start);
      slice.sizes.push_back(whole || dice_.OneIn(2) ? most : 1 + dice_.Below(most));
      slice.steps.push_back(step);
    }
    return Add(slice, {x});
  }

  Value Broadcast(Value x) {
    Shape shape = ShapeOf(x);
    if (dice_.OneIn(3)) shape.insert(shape.begin(), 1);
    for (int64_t& size : shape) size = size == 1 ? 1 + dice_.Below(3) : size;
    return Add(ops::Broadcast{shape}, {x});
  }

  Value Pad(Value x, int64_t axis) {
    Shape shape = ShapeOf(x);
    shape[axis] = dice_.Below(3);
    const Value border = Add(ops::Broadcast{shape}, {Number(dice_.OneIn(4) ? 1 : 0)});
    return Add(ops::Concat{axis}, dice_.OneIn(2) ? Values{border, x, border} : Values{x, border}, x);
  }

  Value Concat(Value x) {
    if (Rank(x) == 0) return x;
    const int64_t axis = dice_.OneIn(2) ? std::min<int64_t>(1, Rank(x) - 1) : dice_.Below(Rank(x));
    if (dice_.OneIn(5)) return Pad(x, axis);
    const auto fits = [&](Shape other) {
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
    const int64_t size = ShapeOf(x)[axis];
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
    if (dice_.OneIn(4)) x = Add(ops::Reshape{{ShapeOf(x)[0], graph_.type(x).count() / ShapeOf(x)[0]}}, {x});
    const int64_t depth = ShapeOf(x).back();
    const Value weights =
        Weights({depth, dice_.Among<int64_t>({1, 3, depth % 20 + 1, std::min<int64_t>(depth, 20), 17})});
    if (dice_.OneIn(4)) Decorate(Add(ops::MatMul{}, {Unary(x), weights}));
    const Value product = Add(ops::MatMul{}, {x, weights});
    return Decorate(dice_.OneIn(4) ? Reshape(product) : product);
  }

  Value Attention(Value x) {
    if (Rank(x) < 2) return x;
    Ints swap = IdentityPermutation(Rank(x));
    std::swap(swap[Rank(x) - 1], swap[Rank(x) - 2]);
    const Value keys = Commuted(kMul, Add(ops::Transpose{swap}, {Like(ShapeOf(x))}), Number(0.5));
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
    const int64_t channels = ShapeOf(x)[1];
    const bool same = dice_.OneIn(2);
    Ints kernel;
    ops::Window window;
    for (int64_t axis = 2; axis < Rank(x); ++axis) {
      const int64_t size = kernel.emplace_back(same ? 1 + (2 * dice_.Below(2)) : 1 + dice_.Below(3));
      window.strides.push_back(same ? 1 : 1 + dice_.Below(2));
      window.pads_before.push_back(same ? size / 2 : dice_.Below(size));
      window.pads_after.push_back(same ? size / 2 : dice_.Below(size));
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
    const Shape shape = ShapeOf(x);
    if (shape.size() != 4 || shape[1] % 2 != 0) return x;
    const Value split = Add(ops::Reshape{{shape[0], 2, shape[1] / 2, shape[2], shape[3]}}, {x});
    return Add(ops::Reshape{shape}, {Add(ops::Transpose{{0, 2, 1, 3, 4}}, {split})});
  }

  /// A convolution's result, which lies channels-last, under a higher rank that joins its batch and channels.
  /// No strides describe that.
  Value Patches(Value x) {
    x = Convolve(x);
    const Shape shape = ShapeOf(x);
    if (shape.size() < 3) return x;
    Shape split = {shape[0] * shape[1]};
    for (size_t axis = 2; axis < shape.size(); ++axis) {
      const int64_t factor = shape[axis] % 2 == 0 ? 2 : 1;
      split.insert(split.end(), {shape[axis] / factor, factor});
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

  Values Arguments(Value x) {
    Values arguments = {x};
    for (int64_t i = dice_.Below(4); i > 0; --i)
      arguments.push_back(dice_.OneIn(3) ? dice_.Among(pool_) : Like(ShapeOf(x)));
    return arguments;
  }

  /// Ends a body with outputs shaped as `like`: new values, its inputs in any order, or repeats.
  std::shared_ptr<const Graph> FinishBody(const ops::Tensors& like) {
    Grow(dice_.Below(4));
    for (const Tensor& tensor : like) {
      const Value value = Like(tensor.shape());
      AddOutput(dice_.OneIn(2) ? value : Commuted(kAdd, value, Like(tensor.shape())));
    }
    return std::make_shared<const Graph>(std::move(graph_));
  }

  Value Branch(Value x) {
    if (depth_ >= 2) return x;
    Values inputs = Arguments(x);
    const ops::Tensors arguments = Known(inputs);
    const ops::Tensors results(arguments.begin(), arguments.begin() + 1 + dice_.Below(std::ssize(arguments)));
    const ops::If branch{Grower(dice_, arguments, depth_ + 1).FinishBody(results),
                         Grower(dice_, arguments, depth_ + 1).FinishBody(results)};
    // A threshold that no tame value comes near.
    const Value peak = Add(ops::Reduce{Kind::kMax, IdentityPermutation(Rank(x))}, {Call(kTanh, {x})});
    inputs.insert(inputs.begin(), Call(kLess, {peak, Number(dice_.OneIn(2) ? 2 : -2)}));
    return Add(branch, inputs, x);
  }

  Value Loop(Value x) {
    if (depth_ >= 2) return x;
    Values inputs = Arguments(x);
    const ops::Tensors carried =
        Known({inputs.begin(), inputs.begin() + 1 + dice_.Below(std::ssize(inputs))});
    const int64_t trips = dice_.Below(4);
    inputs.insert(inputs.begin(), {Constant(Tensor::Scalar(trips > 0)), Constant(Tensor::Scalar(trips))});

    Grower body(dice_, Known(inputs), depth_ + 1);
    const Value left = body.Call(kSub, {body.graph_.inputs()[1], body.Constant(Tensor::Scalar<int64_t>(1))});
    body.AddOutput(body.Call(kLess, {body.Constant(Tensor::Scalar<int64_t>(0)), left}));
    body.AddOutput(left);
    return Add(ops::While{body.FinishBody(carried)}, inputs, x);
  }

  Dice& dice_;
  int depth_;
  Graph graph_;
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

  Grower grower(dice, inputs, 0);
  grower.Grow(2 + dice.Below(12));
  return {std::move(grower).FinishModel(), inputs};
}

}  // namespace omlite::test
