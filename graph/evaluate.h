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
bool IsQuickToEvaluate(const ops::Op& op, const ops::Types& inputs);

/// The graph's outputs by the operators' reference kernels, one node at a time. An output sized by data has
/// its real shape. Fails if `inputs` do not have the graph's input types.
Result<ops::Tensors> Evaluate(const Graph& graph, const ops::Tensors& inputs,
                              ValueObserver* observer = nullptr);

}  // namespace omlite
