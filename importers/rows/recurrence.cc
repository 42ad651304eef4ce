#include "omlite/importers/rows/recurrence.h"

#include <memory>

#include "omlite/graph/control_flow.h"
#include "omlite/ops/tensor/scatter.h"

namespace omlite::importer {
namespace {

/// Steps in a loop's body. Each trip copies the outputs so far, so a trip must do a good deal of work.
constexpr int64_t kStretch = 32;

template <typename Change>
Values MapGiven(const Values& values, const Change& change) {
  Values changed;
  for (const Value value : values) changed.push_back(value == kOmitted ? kOmitted : change(value));
  return changed;
}

Value Unroll(Builder& b, const Cell& cell, Recurrence& whole, int64_t first, int64_t end) {
  Values outputs;
  for (int64_t time = first; time < end; ++time) {
    Recurrence now{whole.state, MapGiven(whole.sequences, [&](Value x) { return b.Pick(x, 0, time); }),
                   whole.weights};
    outputs.push_back(cell.Step(b, now));
    whole.state = now.state;
  }
  return b.Stack(outputs, 0);
}

/// `x` with its first axis as [trips, kStretch].
Value InStretches(Builder& b, Value x, int64_t trips) {
  Shape shape = b.shape(x);
  shape[0] = kStretch;
  shape.insert(shape.begin(), trips);
  return b.Reshape(x, shape);
}

/// Runs `trips` stretches in a While. A step's output has the type `output`.
Value LoopOverStretches(Builder& b, const Cell& cell, Recurrence& whole, int64_t trips, TensorType output) {
  Workspace workspace(b.workspace().budget());
  Builder body(workspace, b.origin());
  Values arguments;
  const auto pass = [&](Value outer) {
    arguments.push_back(outer);
    return workspace.AddInput("", b.type(outer));
  };
  output.shape.insert(output.shape.begin(), trips * kStretch);
  pass(b.Scalar(DataType::kBool, 1));
  const Value trip = pass(b.Index(0));
  const Value gathered = pass(InStretches(b, b.Full(output.dtype, output.shape, 0), trips));
  Recurrence inner;
  inner.state = MapGiven(whole.state, pass);
  inner.sequences = MapGiven(whole.sequences,
                             [&](Value x) { return body.Gather(pass(InStretches(b, x, trips)), trip, 0); });
  // Constant weights stay constant in the body, so that they are packed at conversion.
  inner.weights = MapGiven(whole.weights, [&](Value x) {
    return b.IsConstant(x) ? body.Constant(b.Evaluate(x, "a weight")) : pass(x);
  });

  const Value stretch = body.Unsqueeze(Unroll(body, cell, inner, 0, kStretch), 0);
  const Value next = body.Add(trip, 1);
  Values carried{body.Less(next, trips), next, body.Emit(ops::ScatterElements{}, {gathered, trip, stretch})};
  carried.insert(carried.end(), inner.state.begin(), inner.state.end());
  std::erase(carried, kOmitted);
  for (const Value value : carried) workspace.graph().AddOutput({"", value});

  const Values results =
      b.EmitAll(ops::While{std::make_shared<const Graph>(std::move(workspace.graph()))}, arguments);
  size_t unread = 3;
  whole.state = MapGiven(whole.state, [&](Value /*old*/) { return results[unread++]; });
  return b.Reshape(results[2], output.shape);
}

}  // namespace

Value Recur(Builder& b, const Cell& cell, Recurrence& whole) {
  const int64_t steps = b.dim(whole.sequences[0], 0);
  if (steps <= 2 * kStretch) return Unroll(b, cell, whole, 0, steps);
  // The steps left over go first, which also shows the type of an output.
  const int64_t trips = (steps - 1) / kStretch;
  const int64_t lead = steps - (trips * kStretch);
  const Value head = Unroll(b, cell, whole, 0, lead);
  whole.sequences = MapGiven(whole.sequences, [&](Value x) { return b.Slice(x, 0, lead, steps - lead); });
  TensorType output = b.type(head);
  output.shape.erase(output.shape.begin());
  return b.Concat({head, LoopOverStretches(b, cell, whole, trips, std::move(output))}, 0);
}

}  // namespace omlite::importer
