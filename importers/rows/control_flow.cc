// If, Loop and Scan.

#include "omlite/graph/control_flow.h"

#include <algorithm>

#include "omlite/base/limits.h"
#include "omlite/importers/control/boundary.h"
#include "omlite/importers/control/lists.h"
#include "omlite/importers/control/loop.h"
#include "omlite/importers/control/next_state.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/scope.h"

namespace omlite::importer {
namespace {

/// One branch of an If that is decided at run time. Both capture the same values, so their inputs agree.
struct Branch {
  Branch(Context& c, const SourceGraph& source, const Values& captures, size_t first)
      : workspace(c.workspace().ForBody()), b(workspace, c.origin()) {
    Closure closure(c, workspace);
    const Values inside = closure.Capture(captures);
    operands = closure.operands();
    const auto own = std::span(inside).subspan(first, source.captures.size());
    states.assign(inside.end() - static_cast<ptrdiff_t>(c.output_count()), inside.end());
    outputs = c.scope().Call(source, workspace, {}, {own.begin(), own.end()});
  }

  std::shared_ptr<const Graph> Finish(const std::vector<Form>& forms) {
    const Values leaves = Leaves(workspace, outputs);
    Values packed;
    for (size_t i = 0; i < forms.size(); ++i) Pack(b, leaves[i], forms[i], packed);
    return FinishBody(workspace, packed);
  }

  Workspace workspace;
  Builder b;
  Values operands;
  Values outputs;
  Values states;  ///< For each of the node's outputs, the state that it replaces, or kOmitted.
};

void AlignStates(Context& c, Branch& yes, Branch& no) {
  for (size_t i = 0; i < std::min({yes.states.size(), yes.outputs.size(), no.outputs.size()}); ++i) {
    if (yes.states[i] == kOmitted || !yes.workspace.IsTensor(yes.outputs[i]) ||
        !no.workspace.IsTensor(no.outputs[i]))
      continue;
    const ValueType of_yes = yes.b.type(yes.outputs[i]);
    yes.outputs[i] = AsNextState(c, yes.b, yes.outputs[i], yes.states[i], no.b.type(no.outputs[i]));
    no.outputs[i] = AsNextState(c, no.b, no.outputs[i], no.states[i], of_yes);
  }
}

/// The forms that hold the results of both branches, or nothing if they differ in kind, type or rank.
std::optional<std::vector<Form>> JoinResults(Branch& yes, Branch& no) {
  if (yes.outputs.size() != no.outputs.size()) return std::nullopt;
  for (size_t i = 0; i < yes.outputs.size(); ++i) {
    if (Structure(yes.workspace, {yes.outputs[i]}) == Structure(no.workspace, {no.outputs[i]})) continue;
    const std::optional<ListKind> kind = CommonKind(yes.b, yes.outputs[i], no.b, no.outputs[i], true);
    if (!kind) return std::nullopt;
    for (Branch* branch : {&yes, &no}) branch->outputs[i] = AsList(branch->b, branch->outputs[i], *kind);
  }
  const Values others = Leaves(no.workspace, no.outputs);
  std::vector<Form> forms;
  for (const Value leaf : Leaves(yes.workspace, yes.outputs)) {
    const std::optional<Form> form =
        Form::Leaving(yes.b, leaf).Join(Form::Leaving(no.b, others[forms.size()]));
    if (!form) return std::nullopt;
    forms.push_back(*form);
  }
  return forms;
}

Values TakeBranch(Context& c, bool condition) {
  const SourceGraph& taken = c.Body(condition ? "then_branch" : "else_branch");
  return c.scope().Call(taken, c.workspace(), {}, c.scope().Captures(taken));
}

/// For branches that cannot both be in the plan. If sizes decide, one is taken under a guard: the only one
/// that converts, or else the one for middling sizes.
Values AssumeBranch(Context& c, std::optional<bool> only, std::string_view obstacle) {
  if (!c.workspace().FollowsSizes(c.input(0)))
    return TakeBranch(c, c.ToInt(c.input(0), fmt::format("{}, so the condition", obstacle)) != 0);
  const Dim condition = c.ToDim(c.input(0), "the condition");
  ImportState& state = c.scope().state();
  if (!only && state.failures.empty()) state.guesses.made.push_back(c.origin());
  const bool side = only.value_or((condition.typical() != 0) != state.guesses.reversed.contains(c.origin()));
  c.Equate(condition, side ? 1 : 0,
           fmt::format("{}, so a conversion holds only one; for the other, convert for just these sizes",
                       obstacle));
  return TakeBranch(c, side);
}

Values If(Context& c) {
  const SourceGraph& then_source = c.Body("then_branch");
  const SourceGraph& else_source = c.Body("else_branch");
  if (c.IsConstant(c.input(0))) return TakeBranch(c, c.ToInt(c.input(0), "the condition") != 0);

  Values captures = c.scope().Captures(then_source);
  for (const Value value : c.scope().Captures(else_source)) captures.push_back(value);
  for (size_t i = 0; i < c.output_count(); ++i) captures.push_back(c.state_of(i));
  std::vector<Failure>& failures = c.scope().state().failures;
  const size_t earlier_failures = failures.size();
  std::optional<Branch> branches[2];
  for (const size_t side : {0, 1}) {
    try {
      branches[side].emplace(c, side == 0 ? then_source : else_source, captures,
                             side * then_source.captures.size());
    } catch (const FailedInside&) {
      // Short of a limit, the other branch's failures belong in the list too.
      if (c.workspace().budget().exhausted()) throw;
    }
  }
  auto& [yes, no] = branches;
  if (!yes && !no) throw FailedInside{};
  if (!yes || !no) {
    if (c.workspace().FollowsSizes(c.input(0))) failures.resize(earlier_failures);
    return AssumeBranch(c, yes.has_value(), "only one branch can be converted");
  }
  AlignStates(c, *yes, *no);
  const std::optional<std::vector<Form>> forms = JoinResults(*yes, *no);
  if (!forms) return AssumeBranch(c, std::nullopt, "the branches' results differ in type or rank");

  const Ints structure = Structure(yes->workspace, yes->outputs);
  Values inputs = yes->operands;
  inputs.insert(inputs.begin(), c.input(0));
  const Values outputs = c.EmitAll(ops::If{yes->Finish(*forms), no->Finish(*forms)}, inputs);
  std::span<const Value> packed = outputs;
  Values leaves;
  for (const Form& form : *forms) leaves.push_back(Unpack(c, form, packed));
  return Assemble(c.workspace(), structure, leaves);
}

/// A Loop's body. Its invariants are its captures.
class OnnxLoopBody final : public LoopBody {
 public:
  OnnxLoopBody(Scope& scope, const SourceGraph& source) : scope_(scope), source_(source) {}

  Trip Add(Builder& b, Value index, const Values& carried, const Values& invariants) const override {
    Require(source_.inputs.size() >= 2 && source_.outputs.size() > carried.size(),
            "the body has too few inputs or outputs");
    // Some exporters declare these two as lists of one element, and use them so.
    const auto as_declared = [&](Value x, const Port& port) {
      return port.shape && port.shape->size() == 1 ? b.Flatten(x) : x;
    };
    Values arguments{as_declared(index, source_.inputs[0]),
                     as_declared(b.Scalar(DataType::kBool, 1), source_.inputs[1])};
    arguments.insert(arguments.end(), carried.begin(), carried.end());
    const Values outputs = scope_.Call(source_, b.workspace(), arguments, invariants);
    const auto rows = outputs.begin() + 1 + std::ssize(carried);
    return {outputs[0] == arguments[1] ? std::nullopt : std::optional(outputs[0]),
            {outputs.begin() + 1, rows},
            {rows, outputs.end()}};
  }

 private:
  Scope& scope_;
  const SourceGraph& source_;
};

Values Loop(Context& c) {
  const SourceGraph& source = c.Body("body");
  // The body's condition counts even with no condition input: that is how `for ... break` is exported, and
  // how onnxruntime runs it.
  const OnnxLoopBody body(c.scope(), source);
  return AddLoop(c,
                 {.body = body,
                  .body_nodes = std::ssize(source.nodes),
                  .trips = c.has_input(0) ? std::optional(c.Cast(c.Reshape(c.input(0), {}), DataType::kI64))
                                          : std::nullopt,
                  .enter = c.optional_input(1),
                  .initial = c.inputs(2),
                  .invariants = c.scope().Captures(source)});
}

/// A Scan's body. Its invariants are the tensors that it walks along their first axes, then its captures.
class ScanBody final : public LoopBody {
 public:
  ScanBody(Scope& scope, const SourceGraph& source) : scope_(scope), source_(source) {}

  Trip Add(Builder& b, Value index, const Values& carried, const Values& invariants) const override {
    Require(source_.outputs.size() >= carried.size(), "the body has too few outputs");
    const auto captures = invariants.end() - std::ssize(source_.captures);
    Values arguments = carried;
    for (auto walked = invariants.begin(); walked != captures; ++walked) {
      arguments.push_back(b.IsConstant(index) ? b.Pick(*walked, 0, b.ToInt(index, "the index"))
                                              : b.Gather(*walked, index, 0));
    }
    const Values outputs = scope_.Call(source_, b.workspace(), arguments, {captures, invariants.end()});
    const auto rows = outputs.begin() + std::ssize(carried);
    return {std::nullopt, {outputs.begin(), rows}, {rows, outputs.end()}};
  }

 private:
  Scope& scope_;
  const SourceGraph& source_;
};

/// Entry `index` of a list attribute that defaults to zeros.
int64_t ScanSetting(Context& c, std::string_view name, size_t index) {
  const Ints settings = c.IntList(name);
  Require(settings.empty() || index < settings.size(), "{} has too few entries", name);
  return settings.empty() ? 0 : settings[index];
}

/// `inputs` are the initial states, then the tensors to walk.
Values ScanOnce(Context& c, const Values& inputs) {
  const SourceGraph& source = c.Body("body");
  const int64_t walked = c.Int("num_scan_inputs");
  Require(walked > 0 && walked <= std::ssize(inputs), "num_scan_inputs is {}, with {} inputs", walked,
          inputs.size());
  const size_t states = inputs.size() - walked;
  const ScanBody body(c.scope(), source);
  LoopPlan plan{.body = body,
                .body_nodes = std::ssize(source.nodes),
                .initial = {inputs.begin(), inputs.end() - walked}};
  for (size_t i = 0; states + i < inputs.size(); ++i) {
    const Value x = c.MoveAxis(inputs[states + i], ScanSetting(c, "scan_input_axes", i), 0);
    const bool reversed = ScanSetting(c, c.opset() < 9 ? "directions" : "scan_input_directions", i) != 0;
    plan.invariants.push_back(reversed ? c.Reverse(x, 0) : x);
    c.Equate(c.dim(x, 0), c.dim(plan.invariants[0], 0), "the scanned inputs differ in length");
  }
  plan.trips = c.Index(c.dim(plan.invariants[0], 0));
  for (const Value value : c.scope().Captures(source)) plan.invariants.push_back(value);

  Values outputs = AddLoop(c, plan);
  c.Ignore("scan_output_axes");  // read below, if there is anything to apply them to
  c.Ignore("scan_output_directions");
  for (size_t i = 0; states + i < outputs.size(); ++i) {
    Value& y = outputs[states + i];
    if (y == kOmitted) continue;
    if (ScanSetting(c, "scan_output_directions", i) != 0) y = c.Reverse(y, 0);
    if (const int64_t axis = ScanSetting(c, "scan_output_axes", i); axis != 0) y = c.MoveAxis(y, 0, axis);
  }
  return outputs;
}

Values Scan(Context& c) {
  if (c.opset() >= 9) return ScanOnce(c, c.inputs());
  // In opset 8 every operand has a batch axis first.
  if (c.has_input(0)) Unsupported("sequence_lens is not supported; export with opset 9 or later");
  const int64_t batch = c.Fixed(c.dim(c.input(1), 0), "in opset 8, the batch size");
  if (batch == 0 || batch > kMaxSequenceLength)
    Unsupported("a batch of {} is not supported in opset 8", batch);
  std::vector<Values> columns;
  for (int64_t sample = 0; sample < batch; ++sample) {
    Values inputs = c.inputs(1);
    for (Value& input : inputs) input = c.Pick(input, 0, sample);
    const Values outputs = ScanOnce(c, inputs);
    columns.resize(outputs.size());
    for (size_t k = 0; k < outputs.size(); ++k) columns[k].push_back(outputs[k]);
  }
  Values outputs;
  for (const Values& column : columns)
    outputs.push_back(column[0] == kOmitted ? kOmitted : c.Stack(column, 0));
  return outputs;
}

constexpr Row kControlFlowRows[] = {
    {"If", 1, If, "If data decides, both branches must give the same ranks."},
    {"Loop", 1, Loop, "Stacked or growing results with no bound in the graph take `--default_bound`."},
    {"Scan", 8, Scan, "Not opset 8's `sequence_lens`."},
};

}  // namespace

Rows ControlFlowRows() { return kControlFlowRows; }

}  // namespace omlite::importer
