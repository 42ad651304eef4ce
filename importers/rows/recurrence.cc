#include "omlite/importers/rows/recurrence.h"

#include <memory>

#include "omlite/graph/control_flow.h"
#include "omlite/importers/control/stack.h"
#include "omlite/ops/tensor/scatter.h"

namespace omlite::importer {
namespace {

/// Steps in the body of a loop whose length is fixed, which then share the loop's own tasks.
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

/// Runs the cell in a While, `stretch` steps to a trip. The body is built twice, since the first shows the
/// output's type.
class CellLoop {
 public:
  CellLoop(Builder& b, const Cell& cell, Recurrence& whole, int64_t stretch)
      : b_(b),
        cell_(cell),
        whole_(whole),
        stretch_(stretch),
        trips_(FloorDiv(b.dim(whole.sequences[0], 0), stretch)) {}

  Value Run() {
    BuildBody();
    const std::shared_ptr<const Graph> body = BuildBody();
    const Values results = b_.EmitAll(ops::While{body}, arguments_);
    size_t unread = 3;
    whole_.state = MapGiven(whole_.state, [&](Value /*old*/) { return results[unread++]; });
    Dims shape = b_.shape(results[2]);
    shape.erase(shape.begin());
    shape[0] *= trips_;
    return b_.Reshape(results[2], shape);
  }

 private:
  /// `x` with its first axis as [trips, stretch].
  Value InStretches(Value x) {
    Dims shape = b_.shape(x);
    shape[0] = stretch_;
    shape.insert(shape.begin(), trips_);
    return b_.Reshape(x, shape);
  }

  std::shared_ptr<const Graph> BuildBody() {
    Workspace workspace = b_.workspace().ForBody();
    Builder body(workspace, b_.origin());
    arguments_.clear();
    const auto pass = [&](Value outer) {
      arguments_.push_back(outer);
      return workspace.AddInput("", b_.type(outer));
    };
    // Constant weights stay constant in the body, so that they are packed at conversion.
    const auto share = [&](Value x) {
      return b_.IsConstant(x) ? body.Constant(b_.Evaluate(x, "a weight")) : pass(x);
    };
    pass(b_.Less(0, b_.Index(trips_)));
    const Value trip = pass(b_.Index(0));
    const Value gathered =
        outputs_ ? pass(b_.Full(outputs_->parts()[0].dtype, outputs_->parts()[0].shape, 0)) : kOmitted;
    Recurrence inner;
    const Values before = inner.state = MapGiven(whole_.state, pass);
    inner.sequences =
        MapGiven(whole_.sequences, [&](Value x) { return body.Gather(pass(InStretches(x)), trip, 0); });
    inner.weights = MapGiven(whole_.weights, share);
    const Value trips = share(b_.Index(trips_));

    const Value output = Unroll(body, cell_, inner, 0, stretch_);
    if (!outputs_) {
      outputs_.emplace(Form(body.type(output)), trips_);
      return nullptr;
    }
    const Value next = body.Add(trip, 1);
    Values carried{body.Less(next, trips), next};
    outputs_->Write(body, {&gathered, 1}, trip, output, carried);
    for (size_t i = 0; i < before.size(); ++i) {
      if (before[i] != kOmitted)
        carried.push_back(body.Conform(inner.state[i], body.shape(before[i]), "the state"));
    }
    return FinishBody(workspace, carried);
  }

  Builder& b_;
  const Cell& cell_;
  Recurrence& whole_;
  int64_t stretch_;
  Dim trips_;
  std::optional<Stack> outputs_;
  Values arguments_;
};

}  // namespace

Value Recur(Builder& b, const Cell& cell, Recurrence& whole) {
  if (!b.dim(whole.sequences[0], 0).is_fixed()) return CellLoop(b, cell, whole, 1).Run();
  const int64_t steps = b.dim(whole.sequences[0], 0).value();
  if (steps <= 2 * kStretch) return Unroll(b, cell, whole, 0, steps);
  // The steps left over go first.
  const int64_t lead = steps % kStretch;
  Values parts;
  if (lead > 0) parts.push_back(Unroll(b, cell, whole, 0, lead));
  whole.sequences = MapGiven(whole.sequences, [&](Value x) { return b.Slice(x, 0, lead, steps - lead); });
  parts.push_back(CellLoop(b, cell, whole, kStretch).Run());
  return b.Concat(parts, 0);
}

}  // namespace omlite::importer
