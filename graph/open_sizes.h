#pragma once

// What a graph's open sizes ask of the code that orders, copies or runs it.

#include <vector>

#include "omlite/graph/graph.h"

namespace omlite {

/// The variables from data that must have their values before a node with this operator and these results
/// runs, those that its bodies use included.
std::vector<Dim> DataVariablesOf(const ops::Op& op, const ValueTypes& results);
std::vector<Dim> DataVariablesOf(const Guard& guard);

/// The graph's guards that wait for none of its own Size nodes, and then those that each Size node completes,
/// in order.
std::vector<std::vector<Guard>> GuardsInTurn(const std::vector<Guard>& guards,
                                             const std::vector<Dim>& defined);

/// Gives the variables in the graph's input types the values that these shapes imply. Fails with
/// kInvalidArgument if a shape is outside its range, or does not agree with another.
Status BindInputSizes(const Graph& graph, const ops::Types& inputs, Substitution& sizes);

/// The graph with its variables replaced, in its bodies too. Fails if a guard or a type is then false.
Result<Graph> Substituted(const Graph& graph, Substitution& sizes);

/// The error of a guard whose sizes have turned out to be these.
Status BrokenGuard(const Guard& guard, const Dim& left, const Dim& right);

}  // namespace omlite
