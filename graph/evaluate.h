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

/// The graph's outputs by the operators' reference kernels, one node at a time. An output sized by data has
/// its real shape. Fails if `inputs` do not have the graph's input types.
Result<ops::Tensors> Evaluate(const Graph& graph, const ops::Tensors& inputs,
                              ValueObserver* observer = nullptr);

}  // namespace omlite
