#pragma once

#include "omlite/graph/graph.h"

namespace omlite {

class ValueObserver {
 public:
  /// Called with each result of the graph's own nodes, in their order.
  virtual void OnValue(Value value, const Tensor& tensor) = 0;

 protected:
  ~ValueObserver() = default;
};

/// Whether the operator's reference takes at most kMaxComputedSteps for inputs that it accepts.
bool IsQuickToEvaluate(const ops::Op& op, const ValueTypes& inputs);

/// The graph's outputs by the operators' reference kernels, one node at a time. Open sizes follow from
/// `inputs`. Fails if those do not have the graph's input types, or if a guard does not hold. Random numbers
/// are those of a session's first run with this `seed`.
Result<ops::Tensors> Evaluate(const Graph& graph, const ops::Tensors& inputs,
                              ValueObserver* observer = nullptr, uint64_t seed = 0);

}  // namespace omlite
