// A quantized model says Dequantize before each operator and Quantize after it. These rules move the two
// towards each other until they cancel, and make a product between them a product of integers.

#include <algorithm>

#include "omlite/graph/elements.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

/// Up to this many terms, a sum of products of 255 by 255 fits an i32.
constexpr int64_t kMaxIntegerDepth = int64_t{1} << 15;

/// A Quantize or Dequantize whose scale and zero point do not widen its first operand.
Call ConversionOf(const Dataflow& graph, Value value, Function function) {
  const Call call = CallOf(graph, value, function);
  return call && graph.shape(call.inputs[0]) == graph.shape(value) ? call : Call{};
}

bool HasScalarParameters(const Dataflow& graph, const Call& call) {
  return call && graph.shape(call.inputs[1]).empty() && graph.shape(call.inputs[2]).empty();
}

/// Whether the node only picks elements of its first input, so that `conversion` may be on either side of it.
bool CommutesWith(const Dataflow& graph, NodeId id, const Call& conversion) {
  if (const auto pool = graph.As<ops::Pool>(id))
    return pool.op->kind == ops::Pool::Kind::kMax && UniformNumber(graph, conversion.inputs[1]) > 0;
  return graph.As<ops::Transpose>(id) || graph.As<ops::Reshape>(id) || graph.As<ops::Slice>(id) ||
         graph.As<ops::Gather>(id);
}

/// The node's operator over `integers` in place of its first input, unless that would fall back.
std::optional<Value> PickIntegers(const Site& site, Patch& patch, NodeId id, Value integers) {
  const Dataflow::Vertex& node = site.graph.node(id);
  Values inputs = node.inputs;
  inputs[0] = integers;
  if (patch.RunsOnCore(node.op, node.inputs, site.profile) &&
      !patch.RunsOnCore(node.op, inputs, site.profile))
    return std::nullopt;
  return patch.AddFor(id, node.op, inputs);
}

/// A scale or zero point of the site's first input, as one of its result.
std::optional<Value> MoveParameter(const Site& site, Patch& patch, Value parameter) {
  const Dims& shape = site.graph.shape(site.node().inputs[0]);
  if (site.graph.type(parameter).count() == 1) return patch.Reshape(parameter, {});
  const Dims padded = PadRank(site.graph.shape(parameter), shape.size());
  if (const auto transpose = site.As<ops::Transpose>())
    return patch.Add(*transpose.op, {patch.Reshape(parameter, padded)});
  const auto gather = site.As<ops::Gather>();
  if (!gather || padded[gather.op->axis] != shape[gather.op->axis]) return std::nullopt;
  return patch.Add(*gather.op, {patch.Reshape(parameter, padded), gather.inputs[1]});
}

MaybePatch SinkDequantize(const Site& site) {
  const Dataflow& graph = site.graph;
  if (site.node().inputs.empty()) return std::nullopt;
  const Call call = ConversionOf(graph, site.node().inputs[0], Function::kDequantize);
  if (!call || !CommutesWith(graph, site.id, call)) return std::nullopt;
  Patch patch(graph);
  const std::optional<Value> scale = MoveParameter(site, patch, call.inputs[1]);
  const std::optional<Value> zero = MoveParameter(site, patch, call.inputs[2]);
  const auto picked = scale && zero ? PickIntegers(site, patch, site.id, call.inputs[0]) : std::nullopt;
  if (!picked) return std::nullopt;
  const Value result = patch.AddFor(call.id, *call.op, {*picked, *scale, *zero});
  return site.Finish(std::move(patch), result);
}

MaybePatch HoistQuantize(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call call = CallOf(graph, site.output(), Function::kQuantize);
  if (!HasScalarParameters(graph, call) || !graph.SoleReader(call.inputs[0])) return std::nullopt;
  const std::optional<NodeId> before = graph.info(call.inputs[0]).producer;
  if (!before) return std::nullopt;

  Patch patch(graph);
  const auto quantized = [&](Value x) {
    return patch.AddFor(site.id, *call.op, {x, call.inputs[1], call.inputs[2]});
  };
  std::optional<Value> result;
  if (const auto concat = graph.As<ops::Concat>(before)) {
    Values parts;
    for (const Value part : concat.inputs) parts.push_back(quantized(part));
    result = patch.AddFor(*before, *concat.op, parts);
  } else if (const bool shrinks = graph.As<ops::Slice>(before) || graph.As<ops::Gather>(before);
             !shrinks && CommutesWith(graph, *before, call)) {
    result = PickIntegers(site, patch, *before, quantized(graph.node(*before).inputs[0]));
  }
  return result ? MaybePatch(site.Finish(std::move(patch), *result)) : std::nullopt;
}

MaybePatch CancelConversions(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call outer = CallOf(graph, site.output(), Function::kQuantize);
  const Call inner = outer ? CallOf(graph, outer.inputs[0], Function::kDequantize) : Call{};
  if (!inner || graph.type(inner.inputs[0]) != graph.type(outer.output)) return std::nullopt;
  const std::optional<double> scale = UniformNumber(graph, outer.inputs[1]);
  const std::optional<double> zero = UniformNumber(graph, outer.inputs[2]);
  // Beyond these scales, the value between the two could overflow or vanish.
  const bool cancels = scale > 1e-30 && scale < 1e30 && scale == UniformNumber(graph, inner.inputs[1]) &&
                       zero && zero == UniformNumber(graph, inner.inputs[2]);
  return cancels ? MaybePatch(site.Become(inner.inputs[0])) : std::nullopt;
}

/// The i32 product of `x` and of constant weights less their zero point. Tile programs take signed weights
/// with none, so what is left of it multiplies the sums of `x`, which are a product with ones.
Value MultiplyByCentred(Patch& patch, const ops::Op& product, Value x, Value weights, Value zero) {
  const auto cast = [&](Value value, DataType to) {
    return patch.Add(ops::Elementwise{Function::kCast, to}, {value});
  };
  zero = cast(patch.Reshape(zero, TrimRank(patch.type(zero).shape)), DataType::kI32);
  if (patch.type(weights).dtype == DataType::kU8) {
    const Value sign_bit = patch.Constant(Tensor::Scalar<uint8_t>(128));
    weights = cast(patch.Add(ops::Elementwise{Function::kXor}, {weights, sign_bit}), DataType::kI8);
    zero = patch.Add(ops::Elementwise{Function::kSub}, {zero, cast(sign_bit, DataType::kI32)});
  }
  const Value sums = patch.Add(product, {x, weights});
  const Tensor* const points = patch.constant(zero);
  if (points != nullptr &&
      std::ranges::all_of(points->values<int32_t>(), [](int32_t point) { return point == 0; }))
    return sums;

  Shape shape = patch.type(weights).shape.fixed();
  if (const auto* conv = product.As<ops::Conv>(); conv == nullptr || conv->groups == 1) shape.back() = 1;
  const Value totals = patch.Add(product, {x, patch.Constant(Repeat(Tensor::Scalar<int8_t>(1), shape))});
  const Value excess = patch.Add(ops::Elementwise{Function::kMul}, {totals, zero});
  return patch.Add(ops::Elementwise{Function::kSub}, {sums, excess});
}

MaybePatch MultiplyIntegers(const Site& site) {
  const Dataflow& graph = site.graph;
  const Dataflow::Vertex& node = site.node();
  if (EpilogueOf(node.op) == nullptr || IsFused(node.op)) return std::nullopt;
  const Call x = ConversionOf(graph, node.inputs[0], Function::kDequantize);
  const Call w = ConversionOf(graph, node.inputs[1], Function::kDequantize);
  if (!HasScalarParameters(graph, x) || !w || graph.constant(w.inputs[0]) == nullptr) return std::nullopt;
  const ValueType& weights = graph.type(w.inputs[0]);
  const std::optional<double> zero = UniformNumber(graph, x.inputs[2]);
  if (!zero || BitsOf(graph.type(x.inputs[0]).dtype) != 8 || BitsOf(weights.dtype) != 8 ||
      !IsPerChannel(graph, w.inputs[1], w.output) || !IsPerChannel(graph, w.inputs[2], w.output) ||
      CeilDiv(weights.count().value(), kMaxIntegerDepth) > weights.shape.back().value()) {
    return std::nullopt;
  }

  Patch patch(graph);
  const ops::Op product = WithZeroPoint(node.op, static_cast<int64_t>(*zero));
  const Value sums = MultiplyByCentred(patch, product, x.inputs[0], w.inputs[0], w.inputs[2]);
  const ops::Elementwise multiply{Function::kMul};
  const Value scale =
      patch.Add(multiply, {x.inputs[1], patch.Reshape(w.inputs[1], TrimRank(graph.shape(w.inputs[1])))});
  const Value floats = patch.Add(ops::Elementwise{Function::kCast, DataType::kF32}, {sums});
  return site.Finish(std::move(patch), multiply, {floats, scale});
}

constexpr Rule kQuantizedRules[] = {{"conversions cancel", CancelConversions},
                                    {"dequantize later", SinkDequantize},
                                    {"quantize earlier", HoistQuantize},
                                    {"integer product", MultiplyIntegers, true}};

}  // namespace

const Pass kQuantized = {"quantized",
                         "multiplies quantized tensors as integers, and keeps them in 8 bits between layers",
                         kQuantizedRules};

}  // namespace omlite::passes
