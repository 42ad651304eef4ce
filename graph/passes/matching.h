#pragma once

// What rules ask about a graph.

#include <optional>
#include <utility>

#include "omlite/graph/passes/pass.h"
#include "omlite/graph/products.h"
#include "omlite/ops/math/elementwise.h"

namespace omlite::passes {

using ops::Function;
using Call = Match<ops::Elementwise>;

/// Fewer weights than this are not worth keeping quantized, or sharing.
inline constexpr int64_t kLeastSmallWeights = 4096;

/// The node that makes `value`, if it applies `function`.
Call CallOf(const Dataflow& graph, Value value, Function function);

/// Both orders of a binary call's operands; none if there is no call.
std::vector<std::pair<Value, Value>> BothOrders(const Call& call);

/// The scalar that a constant, or a Broadcast of one, repeats.
std::optional<Tensor> UniformElement(const Dataflow& graph, Value value);
/// The same as a number, which is rounded for integers past 2^53.
std::optional<double> UniformNumber(const Dataflow& graph, Value value);

/// For a binary call with such a constant on either side: the other operand and the number.
std::optional<std::pair<Value, double>> WithNumber(const Dataflow& graph, const Call& call);
/// For a binary call with a constant on one side: the other operand and that constant.
std::optional<std::pair<Value, Value>> WithConstant(const Dataflow& graph, const Call& call);

/// Whether `constant` is one that varies, if at all, only along the last axis of `data`, and does not widen
/// it.
bool IsPerChannel(const Dataflow& graph, Value constant, Value data);
/// Whether `value` compares a row of f32 with a column, as a causal mask does, to choose among computed
/// values. Its readers then compare for themselves, so that the matrix is never stored.
bool IsOuterComparison(const Dataflow& graph, Value value);

bool IsFinite(const Tensor& tensor);
/// f32 and f64, in which rules may regroup arithmetic. Narrower floats would lose too much, or overflow.
inline bool IsWideFloat(DataType dtype) { return dtype == DataType::kF32 || dtype == DataType::kF64; }

/// Whether `wanted` holds for one of the first few nodes that read `value`, directly or through nodes for
/// which `passes` holds. Both take a NodeId.
template <typename Wanted, typename Passes>
bool IsReadSoonBy(const Dataflow& graph, Value value, Wanted wanted, Passes passes) {
  constexpr size_t kMaxLookahead = 16;
  Values frontier = {value};
  size_t looked_at = 0;
  for (size_t next = 0; next < frontier.size(); ++next) {
    for (const Dataflow::Use use : graph.uses(frontier[next])) {
      if (++looked_at > kMaxLookahead) return false;
      if (wanted(use.node)) return true;
      if (passes(use.node)) frontier.push_back(graph.node(use.node).outputs[0]);
    }
  }
  return false;
}

/// Whether `a` is made after `b`. Inputs and constants come first.
bool IsLater(const Dataflow& graph, Value a, Value b);

/// The Conv or MatMul that makes `value`.
const Dataflow::Vertex* ProductOf(const Dataflow& graph, Value value);

/// The constant second factor of a MatMul that is the transpose of the large constant `table`, if there is
/// one.
std::optional<Value> TiedWeights(const Dataflow& graph, Value table);

/// With sizes of 1 in front, up to `rank`.
Dims PadRank(const Dims& shape, size_t rank);
/// Without the sizes of 1 in front.
Dims TrimRank(const Dims& shape);

}  // namespace omlite::passes
