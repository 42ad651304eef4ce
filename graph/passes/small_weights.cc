// The quantized weights of a matrix product stay so in the file and in memory. A task just before the product
// turns them into floats, in the arena.

#include <algorithm>

#include "omlite/graph/elements.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/graph/passes/rewriter.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

/// How many views and casts may lie between the weights and their product.
constexpr size_t kMaxStepsToProduct = 4;

Call DequantizedConstant(const Dataflow& graph, Value value) {
  const Call call = CallOf(graph, value, Function::kDequantize);
  const auto known = [&](Value input) { return graph.constant(input) != nullptr; };
  return call && std::ranges::all_of(call.inputs, known) ? call : Call{};
}

bool LeadsOnToProduct(const Dataflow& graph, NodeId id) {
  const Call call = graph.As<ops::Elementwise>(id);
  return (call && call.op->function == Function::kCast) || graph.As<ops::Reshape>(id) ||
         graph.As<ops::Transpose>(id) || graph.As<ops::Slice>(id);
}

bool IsMatMulWeight(const Dataflow& graph, Value value, size_t steps = 0) {
  return std::ranges::any_of(graph.uses(value), [&](Dataflow::Use use) {
    if (graph.As<ops::MatMul>(use.node)) return use.input == 1;
    return steps + 1 < kMaxStepsToProduct && LeadsOnToProduct(graph, use.node) &&
           IsMatMulWeight(graph, graph.node(use.node).outputs[0], steps + 1);
  });
}

MaybePatch FoldOtherWeights(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call call = DequantizedConstant(graph, site.output());
  if (!call) return std::nullopt;
  const TensorType& stored = graph.constant(call.inputs[0])->type();
  if (SizeOf(stored.dtype) == 1 && stored.count() >= kLeastSmallWeights && IsMatMulWeight(graph, call.output))
    return std::nullopt;
  ops::Tensors operands;
  for (const Value input : call.inputs) operands.push_back(*graph.constant(input));
  const int64_t result_bytes = graph.type(call.output).bytes().value();
  if (!IsWorthFolding(stored.bytes(), result_bytes) || !graph.HasRoomFor(result_bytes)) return std::nullopt;
  const Result<ops::Tensors> results = site.node().op.Evaluate(operands);
  if (!results) return std::nullopt;
  Patch patch(graph);
  const Value folded = patch.Constant(results->front());
  return site.Finish(std::move(patch), folded);
}

/// Integers of at most 4 bits as u8 from 0 to 15, if signed by adding 8.
Tensor AsNibbles(const Tensor& tensor) {
  Tensor nibbles({DataType::kU8, tensor.shape()});
  const int offset = IsSignedInteger(tensor.dtype()) ? 8 : 0;
  std::ranges::transform(tensor.bytes(), nibbles.mutable_values<uint8_t>().begin(), [&](std::byte stored) {
    return static_cast<uint8_t>(static_cast<int>(stored) + offset);
  });
  return nibbles;
}

/// `shape` at `rank`, with `axis` as two: its halves, and the place within a half.
Shape InHalves(const Shape& shape, size_t rank, size_t axis) {
  Shape split = PadRank(shape, rank).fixed();
  const int64_t halves = split[axis] == 1 ? 1 : 2;
  split[axis] /= halves;
  split.insert(split.begin() + static_cast<ptrdiff_t>(axis), halves);
  return split;
}

/// The first half of `axis` in the low bits of each byte, and the second in the high ones.
Tensor PackHalves(const Tensor& nibbles, size_t axis) {
  Shape shape = InHalves(nibbles.shape(), nibbles.shape().size(), axis);
  shape[axis] = 1;
  const auto half = static_cast<size_t>(Product(std::span(shape).subspan(axis)));
  Tensor packed({DataType::kU8, shape});
  const auto from = nibbles.values<uint8_t>();
  const auto to = packed.mutable_values<uint8_t>();
  for (size_t i = 0; i < to.size(); ++i) {
    const size_t low = i + (i / half * half);
    to[i] = static_cast<uint8_t>(from[low] | (from[low + half] << 4));
  }
  return packed;
}

/// Dequantizes 4-bit weights from half the bytes. With a = floor(byte * shift), the nibble is a mod 16.
std::optional<Value> Unpack(const Site& site, Patch& patch, const Call& call) {
  const Tensor& weights = *site.graph.constant(call.inputs[0]);
  const Shape& shape = weights.shape();
  const size_t axis = std::ranges::find_if(shape, [](int64_t size) { return size % 2 == 0; }) - shape.begin();
  if (axis == shape.size() || shape != site.graph.shape(call.output)) return std::nullopt;
  const auto parameter = [&](const Tensor& tensor) {
    const bool single = tensor.type().count() == 1;
    return patch.Constant(tensor.Reshaped(single ? Shape{} : InHalves(tensor.shape(), shape.size(), axis)));
  };
  Shape shifts(shape.size() + 1, 1);
  shifts[axis] = 2;
  const Values inputs = {patch.Constant(PackHalves(AsNibbles(weights), axis)),
                         parameter(*site.graph.constant(call.inputs[1])),
                         parameter(AsNibbles(*site.graph.constant(call.inputs[2]))),
                         patch.Constant(Tensor::Of<float>(shifts, {1, 1.0F / 16})),
                         patch.Constant(Tensor::Scalar<uint8_t>(0)),
                         patch.Constant(Tensor::Scalar(1.0F / 16)),
                         patch.Constant(Tensor::Scalar(16.0F))};
  const ops::Fused unpack{*ops::ParseExpression(
      "$7=Dequantize($0,$3,$4) $8=Floor($7) $9=Mul($8,$5) $10=Floor($9) $11=Mul($10,$6) $12=Sub($8,$11) "
      "$13=Cast($2,f32) $14=Sub($12,$13) $15=Mul($14,$1)")};
  if (!patch.RunsOnCore(unpack, inputs, site.profile)) return std::nullopt;
  return patch.Reshape(patch.AddFor(call.id, unpack, inputs), shape, call.id);
}

Value DequantizeAgain(const Site& site, Patch& patch, const Call& call) {
  Values inputs = site.graph.node(call.id).inputs;
  if (BitsOf(patch.type(inputs[0]).dtype) < 8) {
    if (const std::optional<Value> unpacked = Unpack(site, patch, call)) return *unpacked;
    for (const size_t i : {0, 2}) inputs[i] = patch.Constant(AsNibbles(*patch.constant(inputs[i])));
  }
  return patch.AddFor(call.id, *call.op, inputs);
}

/// Exporters put every Dequantize of a weight first, which would have all weights in the arena at once. Nodes
/// that a patch adds run where its site does.
MaybePatch DequantizeJustInTime(const Site& site) {
  const Dataflow& graph = site.graph;
  if (!site.As<ops::MatMul>()) return std::nullopt;
  Values inputs = site.node().inputs;
  std::vector<NodeId> steps;
  for (auto id = graph.info(inputs[1]).producer;
       id && steps.size() < kMaxStepsToProduct && LeadsOnToProduct(graph, *id);
       id = graph.info(inputs[1]).producer) {
    inputs[1] = graph.node(steps.emplace_back(*id)).inputs[0];
  }
  const Call call = DequantizedConstant(graph, inputs[1]);
  if (!call) return std::nullopt;

  Patch patch(graph);
  inputs[1] = DequantizeAgain(site, patch, call);
  for (size_t i = steps.size(); i-- > 0;)
    inputs[1] = patch.AddFor(steps[i], graph.node(steps[i]).op, {inputs[1]});
  const Value product = patch.AddFor(site.id, site.node().op, inputs);
  return site.Finish(std::move(patch), product);
}

Status PlaceWeights(Rewriter& rewriter) {
  for (const NodeId id : rewriter.graph().RunningOrder()) {
    MaybePatch patch = DequantizeJustInTime(rewriter.SiteOf(id));
    if (!patch || !patch->ok()) continue;
    OMLITE_TRY(rewriter.Apply(id, *std::move(patch)));
    rewriter.Count({"weights kept small"});
  }
  return Ok();
}

constexpr Rule kDequantizedWeightRules[] = {{"weights dequantized", FoldOtherWeights}};

}  // namespace

const Pass kDequantizeWeights = {"dequantize-weights",
                                 "turns quantized constants into floats, except large matmul weights",
                                 kDequantizedWeightRules};
const Pass kSmallWeights = {"small-weights",
                            "packs 4-bit matmul weights, and dequantizes each just before its use",
                            {},
                            PlaceWeights};

}  // namespace omlite::passes
