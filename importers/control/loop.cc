#include "omlite/importers/control/loop.h"

#include <algorithm>

#include "omlite/base/limits.h"
#include "omlite/graph/control_flow.h"
#include "omlite/importers/control/boundary.h"
#include "omlite/importers/scope.h"
#include "omlite/importers/sized/arrange.h"
#include "omlite/ops/tensor/scatter.h"

namespace omlite::importer {
namespace {

/// A loop that would unroll to more source nodes becomes a While, if it can.
constexpr int64_t kUnrollBudget = 4096;
/// Exporters write a huge trip count for "no limit", so a count above this says nothing about memory.
constexpr int64_t kMostPlannedTrips = int64_t{1} << 20;

/// The value of a condition, if it is known.
std::optional<bool> Decided(Builder& b, std::optional<Value> condition) {
  if (!condition) return true;
  if (!b.IsConstant(*condition)) return std::nullopt;
  return b.ToInt(*condition, "the condition") != 0;
}

/// Nothing if the loop's course depends on the run, or if it makes no trip or more than `most`.
std::optional<Values> Unroll(Context& c, const LoopPlan& plan, int64_t most) {
  if (plan.trips && !c.IsConstant(*plan.trips)) return std::nullopt;
  const int64_t trips = plan.trips ? c.ToInt(*plan.trips, "the trip count") : kMaxBytes;
  if (trips > most && trips <= kMostPlannedTrips) return std::nullopt;
  Budget& budget = c.workspace().budget();
  Trip trip{plan.enter, plan.initial};
  std::vector<Values> columns;
  int64_t index = 0;
  for (; index < trips; ++index) {
    const std::optional<bool> go_on = Decided(c, trip.go_on);
    if (!go_on || (*go_on && index == most)) return std::nullopt;
    if (!*go_on) break;
    const int64_t nodes_before = budget.nodes();
    trip = plan.body.Add(c, c.Index(index), trip.carried, plan.invariants);
    // With no condition to end it early, its first trip shows what a loop will take.
    if (index == 0 && !trip.go_on && trips <= most)
      budget.ExpectNodes((budget.nodes() - nodes_before) * (trips - 1));
    columns.resize(trip.rows.size());
    for (size_t k = 0; k < columns.size(); ++k) columns[k].push_back(UnsqueezeSized(c, trip.rows[k], 0));
  }
  if (index == 0 && c.output_count() > plan.initial.size()) return std::nullopt;
  for (const Values& column : columns) trip.carried.push_back(ConcatSized(c, column, 0));
  return trip.carried;
}

/// Builds a While that carries: whether to go on, the trip's index, the loop's own values, and a buffer for
/// each stacked output. The forms of the last two show only once the body is translated, so that is repeated
/// until they hold still.
class WhileBuilder {
 public:
  WhileBuilder(Context& c, const LoopPlan& plan)
      : c_(c),
        plan_(plan),
        trips_(plan.trips ? *plan.trips : c.Index(std::numeric_limits<int64_t>::max())),
        structure_(Structure(c.workspace(), plan.initial)),
        default_bound_(c.scope().state().options.default_bound) {
    for (const Value leaf : Leaves(c.workspace(), plan.initial)) forms_.push_back(Form::Of(c, leaf));
    own_ = forms_.size();
    const int64_t most = UpperBound(c, trips_, kMostPlannedTrips + 1);
    rows_ = most > kMostPlannedTrips ? default_bound_ : std::max<int64_t>(most, 1);
  }

  Values Build() {
    while (!TryBody()) ++attempts_;
    const Value zero = c_.Index(0);
    Values inputs{GoOn(c_, plan_.enter, zero, trips_), zero};
    const Values leaves = Leaves(c_.workspace(), plan_.initial);
    for (size_t i = 0; i < forms_.size(); ++i) {
      const TensorType& bound = forms_[i].bound;
      Pack(c_, i < own_ ? leaves[i] : c_.Full(bound.dtype, bound.shape, 0), forms_[i], inputs);
    }
    inputs.insert(inputs.end(), captured_.begin(), captured_.end());
    return Results(c_.EmitAll(ops::While{body_}, inputs));
  }

 private:
  static Value GoOn(Builder& b, std::optional<Value> wish, Value index, Value trips) {
    const Value below = b.Less(index, trips);
    return wish ? b.And(b.Reshape(*wish, {}), below) : below;
  }

  /// An output that nothing reads gets no buffer, or its bound would limit the trips.
  Values WantedRows(const Values& rows) const {
    Values wanted;
    for (size_t k = 0; k < rows.size(); ++k) {
      if (c_.wants_output(structure_.size() + k)) wanted.push_back(rows[k]);
    }
    return wanted;
  }

  /// Widens the forms to hold what a trip gives, and says whether they already did.
  bool Settle(Builder& b, const Values& leaves, const Values& rows) {
    std::vector<Form> wider;
    for (size_t i = 0; i < own_; ++i) {
      const Form next = Form::Of(b, leaves[i]);
      const std::optional<Form> joined = forms_[i].Join(next);
      if (!joined)
        Unsupported("a carried value changes from {} to {}", ToString(forms_[i].bound), ToString(next.bound));
      wider.push_back(*joined);
      // What grows twice grows with every trip.
      for (size_t axis = 0; attempts_ > 0 && axis < next.ragged.size(); ++axis) {
        const int64_t before = forms_[i].bound.shape[axis];
        if (next.bound.shape[axis] > before)
          wider.back().bound.shape[axis] = std::max(before, default_bound_);
      }
    }
    for (const Value row : rows) {
      wider.push_back(Form::Of(b, UnsqueezeSized(b, row, 0)));
      wider.back().bound.shape[0] = rows_;
    }
    return std::exchange(forms_, wider) == wider;
  }

  Value WriteRow(Builder& b, Value buffer, Value index, Value row) const {
    const Sized before = Open(b, buffer);
    Sized update = Open(b, UnsqueezeSized(b, row, 0));
    Value place = Checked(b, index, b.Add(index, 1), SizeRule::kWithinBound, b.Index(rows_));
    for (int64_t axis = 1; axis < b.rank(update.padded); ++axis) {
      if (!update.extents[axis]) continue;
      const Value expected = b.Where(b.Equal(index, 0), *update.extents[axis], ExtentOf(b, before, axis));
      place = Checked(b, place, *update.extents[axis], SizeRule::kEqual, expected);
    }
    const Values inputs{before.padded, b.Trail(place, b.rank(update.padded)), update.padded};
    return Close(b, {b.Emit(ops::ScatterElements{}, inputs), update.extents});
  }

  bool TryBody() {
    Workspace workspace(c_.workspace().budget());
    Builder b(workspace, c_.origin());
    workspace.AddInput("", {DataType::kBool, {}});
    const Value index = workspace.AddInput("", {DataType::kI64, {}});
    workspace.Promise(index, {{0, std::max(Bounds(c_, trips_).high - 1, 1.0)}});
    Values before;
    for (const Form& form : forms_) before.push_back(AddPackedInput(b, form));
    Closure closure(c_.workspace(), workspace);
    const Values invariants = closure.Capture(plan_.invariants);
    const Value trips = closure.Capture({trips_})[0];

    Trip trip = plan_.body.Add(b, index, Assemble(workspace, structure_, before), invariants);
    trip.rows = WantedRows(trip.rows);
    if (Structure(workspace, trip.carried) != structure_) {
      Refuse(
          Code::kUnknownShape,
          "a sequence changes its length in a loop whose trips are not known at conversion; pin what decides "
          "them with --input_value");
    }
    Values after = Leaves(workspace, trip.carried);
    if (!Settle(b, after, trip.rows)) return false;
    for (size_t k = 0; k < trip.rows.size(); ++k)
      after.push_back(WriteRow(b, before[own_ + k], index, trip.rows[k]));
    const Value next = b.Add(index, 1);
    Values outputs{GoOn(b, trip.go_on, next, trips), next};
    for (size_t i = 0; i < forms_.size(); ++i) Pack(b, after[i], forms_[i], outputs);
    runs_to_end_ = Decided(b, trip.go_on) == true && Decided(c_, plan_.enter) == true;
    captured_ = closure.operands();
    body_ = FinishBody(workspace, outputs);
    return true;
  }

  Values Results(const Values& outputs) {
    std::span<const Value> packed = std::span(outputs).subspan(2);
    Values leaves;
    for (const Form& form : forms_) leaves.push_back(Unpack(c_, form, packed));
    Values results = Assemble(c_.workspace(), structure_, leaves);
    const bool counted = runs_to_end_ && Bounds(c_, trips_).high <= static_cast<double>(rows_);
    for (size_t i = own_; i < leaves.size(); ++i) {
      while (!c_.wants_output(results.size())) results.push_back(kOmitted);
      Sized stacked = Open(c_, leaves[i]);
      stacked.extents[0] = counted ? Within(c_, trips_, rows_) : outputs[1];
      results.push_back(Close(c_, stacked));
    }
    return results;
  }

  Context& c_;
  const LoopPlan& plan_;
  const Value trips_;
  const Ints structure_;
  const int64_t default_bound_;
  int64_t rows_ = 0;
  size_t own_ = 0;  ///< How many of the forms are of the loop's own values.
  std::vector<Form> forms_;
  int attempts_ = 0;

  std::shared_ptr<const Graph> body_;
  Values captured_;
  bool runs_to_end_ = false;
};

}  // namespace

Values AddLoop(Context& c, const LoopPlan& plan) {
  const int64_t short_loop = std::max<int64_t>(kUnrollBudget / (plan.body_nodes + 1), 1);
  if (std::optional<Values> results = Unroll(c, plan, short_loop)) return *results;

  // A body that needs its index as a constant, or that grows a sequence, still unrolls if its trips are
  // known.
  ImportState& state = c.scope().state();
  const size_t failures = state.failures.size();
  const auto unroll_instead = [&]() -> std::optional<Values> {
    if (state.budget.exhausted() || !plan.trips || Bounds(c, *plan.trips).high > kMaxSequenceLength)
      return std::nullopt;
    const std::vector<Failure> set_aside(state.failures.begin() + failures, state.failures.end());
    state.failures.resize(failures);
    std::optional<Values> results = Unroll(c, plan, kMaxSequenceLength);
    if (!results) state.failures.insert(state.failures.end(), set_aside.begin(), set_aside.end());
    return results;
  };
  try {
    return WhileBuilder(c, plan).Build();
  } catch (const Refusal&) {
    if (std::optional<Values> results = unroll_instead()) return *results;
    throw;
  } catch (const FailedInside&) {
    if (std::optional<Values> results = unroll_instead()) return *results;
    throw;
  }
}

}  // namespace omlite::importer
