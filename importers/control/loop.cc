#include "omlite/importers/control/loop.h"

#include <algorithm>

#include "omlite/base/limits.h"
#include "omlite/graph/control_flow.h"
#include "omlite/importers/control/boundary.h"
#include "omlite/importers/control/lists.h"
#include "omlite/importers/control/stack.h"
#include "omlite/importers/scope.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/scatter.h"
#include "omlite/ops/tensor/views.h"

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

/// Nothing if the loop's course depends on the run, if it makes no trip or more than `most`, or if its first
/// trip shows that it would pass `most_nodes`.
std::optional<Values> Unroll(Context& c, const LoopPlan& plan, int64_t most, int64_t most_nodes) {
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
    if (index == 0 && !trip.go_on && trips <= most) {
      const int64_t remaining = (budget.nodes() - nodes_before) * (trips - 1);
      if (remaining > most_nodes) return std::nullopt;
      budget.ExpectNodes(remaining);
    }
    columns.resize(trip.rows.size());
    for (size_t k = 0; k < columns.size(); ++k) columns[k].push_back(trip.rows[k]);
  }
  if (index == 0 && c.output_count() > plan.initial.size()) return std::nullopt;
  for (const Values& column : columns) trip.carried.push_back(c.Stack(column, 0));
  return trip.carried;
}

/// What `next` adds to the end of `before` along the first axis, if that is how it is made.
std::optional<Values> AddedParts(const Graph& graph, Value before, Value next) {
  Values parts;
  while (next != before) {
    const std::optional<NodeId> producer = graph.info(next).producer;
    const auto* concat = producer ? graph.node(*producer).op.As<ops::Concat>() : nullptr;
    if (concat == nullptr || concat->axis != 0) return std::nullopt;
    const Values& inputs = graph.node(*producer).inputs;
    parts.insert(parts.begin(), inputs.begin() + 1, inputs.end());
    next = inputs[0];
  }
  return parts.empty() ? std::nullopt : std::optional(parts);
}

/// Builds a While that carries: whether to go on, the trip's index, the loop's own values, and a Stack for
/// each stacked output. The forms of the last two show only once the body is translated, so that is repeated
/// until they hold still.
class WhileBuilder {
 public:
  /// Unless it `makes_lists`, it refuses a sequence that changes its length.
  WhileBuilder(Context& c, const LoopPlan& plan, bool makes_lists)
      : c_(c),
        plan_(plan),
        makes_lists_(makes_lists),
        trips_(plan.trips ? *plan.trips : c.Index(std::numeric_limits<int64_t>::max())),
        most_trips_(Max(c.ToDim(trips_, "the trip count"), 0)),
        default_bound_(c.workspace().dimensions().data_bound()) {
    StartFrom(plan.initial);
  }

  Values Build() {
    while (!TryBody()) ++attempts_;
    const Value zero = c_.Index(0);
    Values inputs{GoOn(c_, plan_.enter, zero, trips_), zero};
    for (size_t i = 0; i < forms_.size(); ++i) Pack(c_, leaves_[i], forms_[i], inputs);
    for (const Stack& stack : stacks_) {
      for (const ValueType& part : stack.parts()) inputs.push_back(c_.Full(part.dtype, part.shape, 0));
    }
    inputs.insert(inputs.end(), captured_.begin(), captured_.end());
    return Results(c_.EmitAll(ops::While{body_}, inputs));
  }

 private:
  static Value GoOn(Builder& b, std::optional<Value> wish, Value index, Value trips) {
    const Value below = b.Less(index, trips);
    return wish ? b.And(b.Reshape(*wish, {}), below) : below;
  }

  static Values AddInputs(Workspace& workspace, const ValueTypes& types) {
    Values inputs;
    for (const ValueType& type : types) inputs.push_back(workspace.AddInput("", type));
    return inputs;
  }

  bool is_bounded() const { return most_trips_.high() <= kMostPlannedTrips; }

  void StartFrom(const Values& initial) {
    initial_ = initial;
    structure_ = Structure(c_.workspace(), initial_);
    leaves_ = Leaves(c_.workspace(), initial_);
    forms_.clear();
    for (const Value leaf : leaves_) forms_.emplace_back(c_.type(leaf));
    attempts_ = -1;
  }

  /// An output that nothing reads gets no buffer, or its bound would limit the trips.
  Values WantedRows(const Values& rows) const {
    Values wanted;
    for (size_t k = 0; k < rows.size(); ++k) {
      if (c_.wants_output(structure_.size() + k)) wanted.push_back(rows[k]);
    }
    return wanted;
  }

  /// Makes a List of each sequence that a trip changes, and says whether the initial values already were
  /// such.
  bool SettleLists(Builder& b, Values& next) {
    Values initial = initial_;
    for (size_t i = 0; i < next.size(); ++i) {
      if (Structure(b.workspace(), {next[i]})[0] == structure_[i]) continue;
      const std::optional<ListKind> kind =
          makes_lists_ ? CommonKind(b, next[i], c_, initial[i], false) : std::nullopt;
      if (!kind) {
        Refuse(Code::kUnknownShape,
               "a carried value changes its kind, or a sequence the type or rank of its items, in a loop "
               "whose trips are not known at "
               "conversion; pin what decides them with --input_value");
      }
      initial[i] = AsList(c_, initial[i], *kind);
      next[i] = AsList(b, next[i], *kind);
    }
    if (Structure(c_.workspace(), initial) == structure_) return true;
    StartFrom(initial);
    return false;
  }

  /// For an axis that gains `growth` with every trip.
  int64_t GrownBound(const Dim& initial, const Dim& growth, int64_t so_far) const {
    const int64_t total = (initial.high() + (Dim(growth.high()) * most_trips_.high())).high();
    return is_bounded() && total >= so_far && total <= kMostPlannedTrips ? total
                                                                         : std::max(so_far, default_bound_);
  }

  /// Widens the forms to hold what a trip gives, and says whether they already did.
  bool Settle(const Builder& b, const Values& before, const Values& after, const Values& rows) {
    std::vector<Form> wider;
    for (size_t i = 0; i < forms_.size(); ++i) {
      const Form next = Form::Leaving(b, after[i]);
      const std::optional<Form> joined = forms_[i].Join(next);
      if (!joined)
        Unsupported("a carried value changes from {} to {}", ToString(forms_[i].bound), ToString(next.bound));
      wider.push_back(*joined);
      // What grows twice grows with every trip.
      for (int64_t axis = 0; axis < next.bound.rank(); ++axis) {
        const int64_t so_far = forms_[i].bound.shape[axis].high();
        if (!forms_[i].ragged[axis] || next.bound.shape[axis].high() <= so_far) continue;
        const Dim growth = b.dim(after[i], axis) - b.dim(before[i], axis);
        wider.back().bound.shape[axis] =
            attempts_ < kMostAttempts ? GrownBound(c_.dim(leaves_[i], axis), growth, so_far) : so_far;
      }
    }
    bool holds = std::exchange(forms_, wider) == wider && rows.size() == stacks_.size();
    std::vector<Stack> stacks;
    for (size_t k = 0; k < rows.size(); ++k) {
      stacks.emplace_back(Form::Leaving(b, rows[k]), is_bounded() ? most_trips_ : default_bound_);
      holds = holds && stacks[k].row() == stacks_[k].row();
    }
    stacks_ = std::move(stacks);
    return holds;
  }

  /// Rows that a trip only adds are written in place, so that it does not cost more than they do.
  static void PackCarried(Builder& b, const Form& form, Value buffer, Value before, Value after,
                          Values& packed) {
    const std::optional<Values> parts =
        form.ragged_rank() == 1 ? AddedParts(b.workspace().graph(), before, after) : std::nullopt;
    if (!parts) return Pack(b, after, form, packed);
    const Value added = b.Concat(*parts, 0);
    const Dim size = b.workspace().Bounded(b.dim(after, 0), form.bound.shape[0].value(), b.origin());
    const Value places = b.Add(b.Iota(b.dim(added, 0), b.rank(added) - 1), size - b.dim(added, 0));
    packed.insert(packed.end(), {b.Emit(ops::ScatterElements{}, {buffer, places, added}), b.Index(size)});
  }

  bool TryBody() {
    Workspace workspace = c_.workspace().ForBody();
    Builder b(workspace, c_.origin());
    workspace.AddInput("", {DataType::kBool, {}});
    const Value index = workspace.AddInput("", {DataType::kI64, {}});
    workspace.Promise(index,
                      {Number::Between(0, std::max(static_cast<double>(most_trips_.high()) - 1, 0.0))});
    std::vector<Values> parts;
    parts.reserve(forms_.size() + stacks_.size());
    for (const Form& form : forms_) parts.push_back(AddInputs(workspace, form.parts()));
    for (const Stack& stack : stacks_) parts.push_back(AddInputs(workspace, stack.parts()));
    Values before;
    for (size_t i = 0; i < forms_.size(); ++i) {
      std::span<const Value> own = parts[i];
      before.push_back(Unpack(b, forms_[i], own));
    }
    Closure closure(c_, workspace);
    const Values invariants = closure.Capture(plan_.invariants);
    const Value trips = closure.Capture({trips_})[0];

    Trip trip = plan_.body.Add(b, index, Assemble(workspace, structure_, before), invariants);
    const Values rows = WantedRows(trip.rows);
    if (!SettleLists(b, trip.carried)) return false;
    const Values after = Leaves(workspace, trip.carried);
    if (!Settle(b, before, after, rows)) return false;

    const Value next = b.Add(index, 1);
    Values outputs{GoOn(b, trip.go_on, next, trips), next};
    for (size_t i = 0; i < forms_.size(); ++i)
      PackCarried(b, forms_[i], parts[i][0], before[i], after[i], outputs);
    const Value place =
        is_bounded() || rows.empty()
            ? index
            : b.Index(workspace.Bounded(b.ToDim(index, "the trip") + 1, default_bound_, b.origin()) - 1);
    for (size_t k = 0; k < rows.size(); ++k)
      stacks_[k].Write(b, parts[forms_.size() + k], place, rows[k], outputs);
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
    if (stacks_.empty()) return results;
    const Dim count = runs_to_end_ && is_bounded()
                          ? most_trips_
                          : c_.CountedSize(outputs[1], is_bounded() ? most_trips_ : default_bound_);
    for (const Stack& stack : stacks_) {
      while (!c_.wants_output(results.size())) results.push_back(kOmitted);
      results.push_back(stack.Read(c_, packed, count));
      packed = packed.subspan(stack.parts().size());
    }
    return results;
  }

  /// After these, a size that still grows keeps its bound, and the run checks it.
  static constexpr int kMostAttempts = 3;

  Context& c_;
  const LoopPlan& plan_;
  const bool makes_lists_;
  const Value trips_;
  const Dim most_trips_;
  const int64_t default_bound_;
  Values initial_;
  Ints structure_;
  Values leaves_;
  std::vector<Form> forms_;  ///< One for each leaf.
  std::vector<Stack> stacks_;
  int attempts_ = 0;
  std::shared_ptr<const Graph> body_;
  Values captured_;
  bool runs_to_end_ = false;
};

}  // namespace

Values AddLoop(Context& c, const LoopPlan& plan) {
  const int64_t short_loop = std::max<int64_t>(kUnrollBudget / (plan.body_nodes + 1), 1);
  if (std::optional<Values> results = Unroll(c, plan, short_loop, kUnrollBudget)) return *results;

  // A body that needs its index as a constant, or that grows a sequence, still unrolls if its trips are
  // known: more can be done with a sequence whose length is.
  const bool may_unroll =
      plan.trips && c.IsConstant(*plan.trips) && c.ToInt(*plan.trips, "the trip count") <= kMaxSequenceLength;
  ImportState& state = c.scope().state();
  const size_t failures = state.failures.size();
  const auto can_retry = [&] { return may_unroll && !state.budget.exhausted(); };
  try {
    return WhileBuilder(c, plan, !may_unroll).Build();
  } catch (const Refusal&) {
    if (!can_retry()) throw;
  } catch (const FailedInside&) {
    if (!can_retry()) throw;
  }
  state.failures.resize(failures);
  if (std::optional<Values> results = Unroll(c, plan, kMaxSequenceLength, INT64_MAX)) return *results;
  return WhileBuilder(c, plan, true).Build();
}

}  // namespace omlite::importer
