// Products of 8-bit integers, and the arithmetic after them, in forms that the profile's AI Core has.

#include "omlite/graph/elements.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

const Dataflow::Vertex* IntegerProductOf(const Dataflow& graph, Value value) {
  const Dataflow::Vertex* product = ProductOf(graph, value);
  const bool plain = product != nullptr && !IsFused(product->op) && graph.type(value).dtype == DataType::kI32;
  return plain && BitsOf(graph.type(product->inputs[0]).dtype) == 8 ? product : nullptr;
}

Value IntegerConstant(Patch& patch, DataType dtype, int64_t number) {
  return patch.Constant(CastTo(Tensor::Scalar(number), dtype));
}

Value CastValue(Patch& patch, Value value, DataType to) {
  return patch.Add(ops::Elementwise{Function::kCast, to}, {value});
}

/// x - zero_point as f32.
Value CentredFloats(Patch& patch, Value x, int64_t zero_point) {
  const Value zero = IntegerConstant(patch, patch.type(x).dtype, zero_point);
  return patch.Add(ops::Elementwise{Function::kDequantize}, {x, patch.Constant(Tensor::Scalar(1.0F)), zero});
}

/// Moves the convolution's padding into its input, as `fill`.
Value PadExplicitly(Patch& patch, ops::Conv& conv, Value x, Value fill) {
  for (size_t axis = 1; axis + 1 < patch.type(x).shape.size(); ++axis) {
    const auto border = [&](const Dim& size) {
      Dims shape = patch.type(x).shape;
      shape[axis] = size;
      return patch.Add(ops::Broadcast{shape}, {fill});
    };
    Values parts;
    if (conv.window.pad_before(axis - 1) != 0) parts.push_back(border(conv.window.pad_before(axis - 1)));
    parts.push_back(x);
    if (conv.window.pad_after(axis - 1) != 0) parts.push_back(border(conv.window.pad_after(axis - 1)));
    if (parts.size() > 1) x = patch.Add(ops::Concat{static_cast<int64_t>(axis)}, parts);
  }
  conv.window.pads_before = conv.window.pads_after = {};
  return x;
}

/// A Cube multiplies only i8 by i8. The sum of (x - z) w is that of x w, less z times that of w.
MaybePatch RemoveZeroPoint(const Site& site) {
  const Dataflow& graph = site.graph;
  const Dataflow::Vertex* product = IntegerProductOf(graph, site.output());
  if (product == nullptr || graph.constant(product->inputs[1]) == nullptr) return std::nullopt;
  Patch patch(graph);
  if (patch.RunsOnCore(product->op, product->inputs, site.profile)) return std::nullopt;

  Value x = product->inputs[0];
  const Value w = product->inputs[1];
  int64_t zero = ZeroPointOf(product->op);
  if (graph.type(x).dtype == DataType::kU8) {
    x = patch.Add(ops::Elementwise{Function::kQuantize},
                  {CentredFloats(patch, x, 128), patch.Constant(Tensor::Scalar(1.0F)),
                   IntegerConstant(patch, DataType::kI8, 0)});
    zero -= 128;
  }
  ops::Op op = WithZeroPoint(product->op, 0);
  const int64_t rank = graph.type(w).rank();
  Ints depth_axes = {rank - 2};
  if (const auto* conv = op.As<ops::Conv>(); conv != nullptr && zero != 0) {
    ops::Conv unpadded = *conv;
    x = PadExplicitly(patch, unpadded, x, IntegerConstant(patch, DataType::kI8, zero));
    op = unpadded;
    depth_axes = IdentityPermutation(rank - 1);
  }
  if (!patch.RunsOnCore(op, {x, w}, site.profile)) return std::nullopt;
  if (zero == 0) return site.Finish(std::move(patch), op, {x, w});

  Value totals =
      patch.Add(ops::Reduce{ops::Reduce::Kind::kSum, depth_axes}, {CastValue(patch, w, DataType::kI32)});
  totals = patch.Reshape(totals, TrimRank(patch.type(totals).shape));
  const Value bias =
      patch.Add(ops::Elementwise{Function::kMul}, {totals, IntegerConstant(patch, DataType::kI32, -zero)});
  const Value sums = patch.Add(op, {x, w});
  return site.Finish(std::move(patch), ops::Elementwise{Function::kAdd}, {sums, bias});
}

/// Redoes in f32 the i32 arithmetic around products, for which the Vector unit has no instructions. That is
/// exact while sums stay below 2^24, past which the Cast that follows would round them too.
class FloatArithmetic {
 public:
  FloatArithmetic(const Site& site, Patch& patch)
      : graph_(site.graph), profile_(site.profile), patch_(patch) {}

  bool found_product() const { return found_product_; }

  /// Whether it is a product on the AI Core, perhaps with the bias that its epilogue can add.
  bool IsNative(Value value) const {
    const auto biased = WithConstant(graph_, CallOf(graph_, value, Function::kAdd));
    if (biased && IsPerChannel(graph_, biased->second, biased->first)) value = biased->first;
    const Dataflow::Vertex* product = IntegerProductOf(graph_, value);
    return product != nullptr && patch_.RunsOnCore(product->op, product->inputs, profile_);
  }

  std::optional<Value> Convert(Value value, int depth = 0) {
    constexpr int kMaxDepth = 6;
    if (graph_.constant(value) != nullptr) return CastValue(patch_, value, DataType::kF32);
    if (IsNative(value)) {
      found_product_ = true;
      return CastValue(patch_, value, DataType::kF32);
    }
    if (const Dataflow::Vertex* product = IntegerProductOf(graph_, value)) return Multiply(*product);
    if (const Call cast = CallOf(graph_, value, Function::kCast)) {
      if (!IsInteger(graph_.type(cast.inputs[0]).dtype) || BitsOf(graph_.type(cast.inputs[0]).dtype) != 8)
        return std::nullopt;
      return CastValue(patch_, cast.inputs[0], DataType::kF32);
    }
    if (depth == kMaxDepth || !IsLinear(value)) return std::nullopt;
    const Dataflow::Vertex& node = graph_.node(*graph_.info(value).producer);
    Values operands;
    for (const Value input : node.inputs) {
      const std::optional<Value> operand = Convert(input, depth + 1);
      if (!operand) return std::nullopt;
      operands.push_back(*operand);
    }
    return patch_.Add(node.op, operands);
  }

 private:
  bool IsLinear(Value value) const {
    const auto reduce = graph_.Producer<ops::Reduce>(value);
    return CallOf(graph_, value, Function::kAdd) || CallOf(graph_, value, Function::kSub) ||
           CallOf(graph_, value, Function::kMul) || (reduce && reduce.op->kind == ops::Reduce::Kind::kSum);
  }

  std::optional<Value> Multiply(const Dataflow::Vertex& product) {
    const ops::Op op = WithZeroPoint(product.op, 0);
    const Values factors = {CentredFloats(patch_, product.inputs[0], ZeroPointOf(product.op)),
                            CastValue(patch_, product.inputs[1], DataType::kF32)};
    if (!patch_.RunsOnCore(op, factors, profile_)) return std::nullopt;
    found_product_ = true;
    return patch_.Add(op, factors);
  }

  const Dataflow& graph_;
  const Profile& profile_;
  Patch& patch_;
  bool found_product_ = false;
};

MaybePatch CorrectInFloats(const Site& site) {
  const Call cast = CallOf(site.graph, site.output(), Function::kCast);
  if (!cast || cast.op->to != DataType::kF32 || site.graph.type(cast.inputs[0]).dtype != DataType::kI32)
    return std::nullopt;
  Patch patch(site.graph);
  FloatArithmetic floats(site, patch);
  const auto result = floats.IsNative(cast.inputs[0]) ? std::nullopt : floats.Convert(cast.inputs[0]);
  if (!result || !floats.found_product()) return std::nullopt;
  return site.Finish(std::move(patch), *result);
}

constexpr Rule kIntegerProductRules[] = {{"zero point into bias", RemoveZeroPoint},
                                         {"integer arithmetic in floats", CorrectInFloats}};

}  // namespace

const Pass kIntegerProducts = {"integer-products",
                               "fits 8-bit products and their zero points to what the Cube has",
                               kIntegerProductRules};

}  // namespace omlite::passes
