#include "omlite/graph/passes/exactness.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "omlite/graph/elements.h"
#include "omlite/graph/products.h"
#include "omlite/ops/cv/sample.h"
#include "omlite/ops/math/accumulate.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/log_softmax.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/rms_norm.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/nn/stripes.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/copy.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/scatter.h"
#include "omlite/ops/tensor/views.h"
#include "omlite/ops/transformer/attention.h"

namespace omlite::passes {
namespace {

/// Whether it is a constant of f32 with all its magnitudes in this range.
bool IsWithin(const Tensor* constant, float least, float most) {
  return constant != nullptr && constant->dtype() == DataType::kF32 &&
         std::ranges::all_of(constant->values<float>(),
                             [&](float x) { return std::abs(x) >= least && std::abs(x) <= most; });
}

/// The demands on an operand of a function. `other` is the second operand of two, or the first, if it is
/// constant.
Demands ThroughFunction(ops::Function function, DataType to, size_t operand, const Tensor* other,
                        Demands on_result) {
  using enum ops::Function;
  switch (function) {
    case kAdd:
    case kSub:
      // Beside such a number, a subnormal one is lost in rounding.
      return (on_result & kSubnormals) != 0 && IsWithin(other, 0x1p-100F, INFINITY) ? on_result & ~kSubnormals
                                                                                    : on_result;
    case kMul:
      // A factor that comes at run time may be large enough to take one past a whole number.
      if (other == nullptr) return (on_result & kDecisive) != 0 ? on_result | kSubnormals : on_result;
      return other->dtype() != DataType::kF32 || IsWithin(other, 0, 0x1p40F) ? on_result
                                                                             : on_result | kSubnormals;
    case kDiv:
      if (operand == 0 && other != nullptr)
        return other->dtype() != DataType::kF32 || IsWithin(other, 0x1p-40F, INFINITY)
                   ? on_result
                   : on_result | kSubnormals;
      return on_result | kAsWritten | kSubnormals;
    case kPow:
    case kSqrt:
    case kLog:
    case kReciprocal:
      return on_result | kAsWritten | kSubnormals;
    // Their arguments may be large, or at the edge of their domain.
    case kSin:
    case kCos:
    case kTan:
    case kAsin:
    case kAcos:
    case kAcosh:
    case kAtanh:
      return on_result | kAsWritten;
    case kExp:
    case kSigmoid:
    case kSoftplus:
    case kCosh:
      return on_result & kDecisive;
    case kExpm1:
    case kErf:
    case kTanh:
    case kGelu:
    case kGeluTanh:
    case kSilu:
    case kAtan:
    case kSinh:
    case kAsinh:
      return on_result & ~kAsWritten;
    case kMin:
    case kMax:
    case kPRelu:
    case kAbs:
    case kNeg:
    case kRelu:
    case kWhere:
    case kDequantize:
      return on_result;
    case kIsNaN:
    case kIsInf:
      return 0;
    case kRound:
    case kQuantize:
      return kAsWritten | kDecisive;
    case kCast:
      if (IsFloat(to) && BitsOf(to) >= 16) return on_result;
      return to == DataType::kBool ? kAllDemands : kAsWritten | kDecisive;
    default:
      return kAllDemands;
  }
}

/// Whether each element of its result is one of its inputs'.
bool OnlyPicks(const ops::Op& op) {
  if (const auto* reduce = op.As<ops::Reduce>())
    return reduce->kind == ops::Reduce::Kind::kMax || reduce->kind == ops::Reduce::Kind::kMin;
  if (const auto* pool = op.As<ops::Pool>()) return pool->kind == ops::Pool::Kind::kMax;
  return op.As<ops::Reshape>() != nullptr || op.As<ops::Transpose>() != nullptr ||
         op.As<ops::Slice>() != nullptr || op.As<ops::Broadcast>() != nullptr ||
         op.As<ops::Relabel>() != nullptr || op.As<ops::Copy>() != nullptr ||
         op.As<ops::Concat>() != nullptr || op.As<ops::Gather>() != nullptr ||
         op.As<ops::GatherElements>() != nullptr || op.As<ops::ScatterElements>() != nullptr;
}

/// For an operator without an expression. What an unknown one or a body does with its inputs could be
/// anything.
Demands ThroughOperator(const ops::Op& op, size_t input, Demands on_result) {
  if (OnlyPicks(op)) return on_result;
  if (op.As<ops::Softmax>() != nullptr || op.As<ops::LogSoftmax>() != nullptr) return on_result & kDecisive;
  if (op.As<ops::LayerNorm>() != nullptr || op.As<ops::RmsNorm>() != nullptr ||
      op.As<ops::Stripes>() != nullptr)
    return 0;
  const bool sums = op.As<ops::Reduce>() != nullptr || op.As<ops::Pool>() != nullptr ||
                    op.As<ops::Accumulate>() != nullptr ||
                    (input == 0 && (op.As<ops::Sample>() != nullptr || op.As<ops::RoiPool>() != nullptr));
  return sums ? on_result & ~kAsWritten : kAllDemands;
}

/// The node's input that is value `number` of its expression, if one is. A product's two factors make value
/// 0.
std::optional<Value> InputNumbered(const Dataflow::Vertex& node, size_t number) {
  if (number >= ExpressionOf(node.op)->inputs) return std::nullopt;
  if (node.op.As<ops::Fused>() != nullptr) return node.inputs[number];
  return number == 0 ? std::nullopt : std::optional(node.inputs[number + 1]);
}

}  // namespace

const ops::Expression* ExpressionOf(const ops::Op& op) {
  if (const auto* fused = op.As<ops::Fused>()) return &fused->expression;
  if (const auto* attention = op.As<ops::Attention>()) return &attention->epilogue;
  return EpilogueOf(op);
}

Exactness::Exactness(const Dataflow& graph, Demands on_outputs) : graph_(graph), on_outputs_(on_outputs) {}

std::vector<Demands> Exactness::Inside(NodeId id) const {
  const Dataflow::Vertex& node = graph_.node(id);
  const ops::Expression& expression = *ExpressionOf(node.op);
  std::vector<Demands> demands(expression.inputs + expression.steps.size());
  if (node.op.As<ops::Attention>() == nullptr) demands.back() = of(node.outputs[0]);
  for (size_t index = expression.steps.size(); index-- > 0;) {
    const ops::Expression::Step& step = expression.steps[index];
    for (size_t i = 0; i < step.operands.size(); ++i) {
      const std::optional<Value> other =
          step.operands.size() == 2 ? InputNumbered(node, step.operands[1 - i]) : std::nullopt;
      demands[step.operands[i]] |=
          ThroughFunction(step.function, step.to, i, other ? graph_.constant(*other) : nullptr,
                          demands[expression.inputs + index]);
    }
  }
  return demands;
}

void Exactness::Recompute() {
  demands_.assign(graph_.value_count(), 0);
  for (size_t index = 0; index < graph_.node_count(); ++index) pending_.push_back(static_cast<NodeId>(index));
  Settle();
}

void Exactness::NoteAdded(NodeId id) {
  pending_.push_back(id);
  Settle();
}

void Exactness::NoteReplaced(Value from, Value to) {
  Raise(to, of(from));
  Settle();
}

void Exactness::Raise(Value value, Demands demands) {
  if ((demands & ~of(value)) == 0 || !IsFloat(graph_.type(value).dtype)) return;
  demands_.resize(graph_.value_count());
  demands_[IndexOf(value)] |= demands;
  if (const std::optional<NodeId> producer = graph_.info(value).producer) pending_.push_back(*producer);
}

void Exactness::PassBack(NodeId id) {
  const Dataflow::Vertex& node = graph_.node(id);
  if (ExpressionOf(node.op) != nullptr) {
    const std::vector<Demands> inside = Inside(id);
    for (size_t number = 0; number < inside.size(); ++number) {
      if (const std::optional<Value> input = InputNumbered(node, number)) Raise(*input, inside[number]);
    }
    return;
  }
  const Demands on_result = node.outputs.empty() ? 0 : of(node.outputs[0]);
  const auto* call = node.op.As<ops::Elementwise>();
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Tensor* other = node.inputs.size() == 2 ? graph_.constant(node.inputs[1 - i]) : nullptr;
    Raise(node.inputs[i], id == graph_.exit() ? on_outputs_
                          : call != nullptr   ? ThroughFunction(call->function, call->to, i, other, on_result)
                                              : ThroughOperator(node.op, i, on_result));
  }
}

void Exactness::Settle() {
  while (!pending_.empty()) {
    const NodeId id = pending_.back();
    pending_.pop_back();
    if (graph_.node(id).alive) PassBack(id);
  }
}

}  // namespace omlite::passes
