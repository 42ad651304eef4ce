#pragma once

// Operators that hold graphs. A body is closed: all that it reads from outside is one of its inputs.

#include <memory>

#include "omlite/graph/graph.h"

namespace omlite::ops {

/// Inputs: a bool with one element, then the inputs of both bodies. The bodies' output types are the same.
struct If {
  static constexpr std::string_view kName = "If";
  std::shared_ptr<const Graph> then_body;
  std::shared_ptr<const Graph> else_body;

  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;
};

/// Runs `body` while the first carried value, a bool with one element, is true. The inputs are the body's:
/// the carried values, one for each of its outputs, then values that never change. Gives the last carried
/// values.
struct While {
  static constexpr std::string_view kName = "While";
  std::shared_ptr<const Graph> body;

  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;
};

/// An If's then and else bodies, a While's body, and nothing for other operators.
std::vector<const Graph*> BodiesOf(const Op& op);
/// The If or While with other bodies, as many as BodiesOf gives.
Op WithBodies(const Op& op, std::vector<Graph> bodies);

}  // namespace omlite::ops
