#include "omlite/importers/scope.h"

#include <algorithm>

#include "omlite/base/limits.h"
#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

using Stage = NodeVerdict::Stage;

const CustomOperator* FindCustom(const ImportOptions& options, const SourceNode& node) {
  for (const CustomOperator& custom : options.custom_operators) {
    if (custom.domain == node.domain && custom.type == node.type && custom.make != nullptr) return &custom;
  }
  return nullptr;
}

/// Empty if there is a way to convert the node's operator.
std::string WhyUnknown(const ImportState& state, const SourceNode& node, int64_t opset) {
  if (FindCustom(state.options, node) != nullptr || state.model.FindFunction(node) != nullptr) return "";
  if (node.domain.ends_with(".training"))
    return "training operators are not supported; export the model for inference";
  if (node.domain == "com.microsoft.nchwc") {
    return "onnxruntime laid this out for one CPU; convert the original model, or one that it saved at the "
           "level ORT_ENABLE_EXTENDED";
  }
  const Row* row = FindRow(node.type, node.domain);
  if (row == nullptr) return "omlite does not have this operator; a plug-in can add it, with --op_plugin";
  if (row->handler == nullptr) return std::string(row->note);
  if (node.domain.empty() && opset < row->since)
    return fmt::format("omlite has this operator from opset {}", row->since);
  return "";
}

bool AnyLive(const Names& names, const std::unordered_set<std::string_view>& live) {
  return std::ranges::any_of(names, [&](const std::string& name) { return live.contains(name); });
}

}  // namespace

std::unordered_set<std::string_view> LiveNames(const SourceGraph& graph, const Names& outputs) {
  std::unordered_set<std::string_view> live(outputs.begin(), outputs.end());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    live.erase("");
    if (!AnyLive(node->outputs, live)) continue;
    live.insert(node->inputs.begin(), node->inputs.end());
    live.insert(node->captures.begin(), node->captures.end());
  }
  live.erase("");
  return live;
}

Scope::Scope(ImportState& state, Workspace& workspace)
    : state_(state), workspace_(workspace), opsets_(&state.model.opsets) {}

Scope::Scope(const Scope& parent, Workspace& workspace)
    : state_(parent.state_),
      workspace_(workspace),
      opsets_(parent.opsets_),
      caller_attributes_(parent.caller_attributes_),
      prefix_(parent.prefix_),
      depth_(parent.depth_ + 1) {
  state_.budget.CheckNesting(depth_);
}

void Scope::BindInitializers(const SourceGraph& graph) {
  for (const Initializer& weight : graph.initializers) {
    if (names_.contains(weight.name)) continue;
    const bool usable = weight.defect.empty();
    const Value value = usable ? workspace_.AddConstant(weight.tensor)
                               : workspace_.AddComposite(Unusable{weight.defect, weight.text});
    if (usable) workspace_.graph().SetName(value, weight.name);
    Bind(weight.name, value);
  }
}

Value Scope::Find(std::string_view name) const {
  if (name.empty()) return kOmitted;
  const auto found = names_.find(name);
  if (found == names_.end()) Refuse(Code::kInvalidModel, "nothing defines the tensor {}", Quote(name));
  return found->second;
}

const Labels* Scope::LabelsOf(std::string_view name) const {
  const auto found = labels_.find(name);
  return found == labels_.end() ? nullptr : &found->second;
}

void Scope::Translate(const SourceGraph& graph, const Names& outputs, std::vector<NodeVerdict>* verdicts) {
  // A body without nodes takes time too.
  state_.budget.ChargeNodes(std::max<int64_t>(std::ssize(graph.nodes), 1));
  const NameSet live = LiveNames(graph, outputs);
  for (const SourceNode& node : graph.nodes) {
    NodeVerdict verdict = TranslateNode(node, live);
    if (verdict.stage != Stage::kImported) {
      for (const std::string& name : node.outputs) Bind(name, kFailed);
    }
    if (verdicts != nullptr) verdicts->push_back(std::move(verdict));
  }
}

NodeVerdict Scope::Identify(const SourceNode& node) const {
  const auto opset = opsets_->find(node.domain);
  NodeVerdict verdict{prefix_ + node.name, node.qualified_type(),
                      opset == opsets_->end() ? 0 : opset->second};
  verdict.reason = WhyUnknown(state_, node, verdict.opset);
  if (!verdict.reason.empty()) verdict.stage = Stage::kUnknownOperator;
  return verdict;
}

NodeVerdict Scope::TranslateNode(const SourceNode& node, const NameSet& live) {
  NodeVerdict verdict = Identify(node);
  const auto stopped = [&](Stage stage, std::string reason) {
    verdict.stage = stage;
    verdict.reason = std::move(reason);
    return verdict;
  };
  if (!AnyLive(node.outputs, live)) return stopped(Stage::kUnused, "no output depends on it");
  if (verdict.stage == Stage::kUnknownOperator) {
    state_.failures.push_back({verdict});
    return verdict;
  }
  if (state_.budget.exhausted() || !Reachable(node)) {
    ListUnknownInside(node);
    return stopped(Stage::kNotReached, "an earlier failure hides its inputs");
  }
  try {
    state_.budget.ChargeBytes(std::ssize(verdict.name));
    Context::Use use = Prepare(node, live);
    use.name = verdict.name;
    use.opset = verdict.opset;
    Convert(node, std::move(use));
  } catch (const Refusal& refusal) {
    state_.failures.push_back(
        {stopped(Stage::kUnsupportedUse, refusal.status.message()), refusal.status.code()});
  } catch (const FailedInside&) {
    stopped(Stage::kUnsupportedUse, "a node inside it cannot be converted");
  }
  return verdict;
}

bool Scope::Reachable(const SourceNode& node) const {
  const auto failed = [&](const std::string& name) {
    const auto found = names_.find(name);
    return !name.empty() && found != names_.end() && found->second == kFailed;
  };
  return std::ranges::none_of(node.inputs, failed) && std::ranges::none_of(node.captures, failed);
}

/// Unknown operators can be told without shapes, so the list is whole even for bodies that are not reached.
void Scope::ListUnknownInside(const SourceNode& node) {
  if (state_.budget.exhausted() || depth_ == kMaxSourceNesting) return;
  Scope inner(*this, workspace_);
  std::vector<const SourceGraph*> bodies = node.subgraphs();
  if (const SourceFunction* function = state_.model.FindFunction(node)) {
    if (!state_.functions_listed.insert(function).second) return;
    inner.opsets_ = &function->opsets;
    inner.prefix_ += node.name + "/";
    bodies = {&function->body};
  }
  for (const SourceGraph* body : bodies) {
    for (const SourceNode& inside : body->nodes) {
      const NodeVerdict verdict = inner.Identify(inside);
      if (verdict.stage == Stage::kUnknownOperator) state_.failures.push_back({verdict});
      inner.ListUnknownInside(inside);
    }
  }
}

Context::Use Scope::Prepare(const SourceNode& node, const NameSet& live) const {
  if (!node.defect.empty()) Unsupported("{}", node.defect);
  Context::Use use{.type = node.type, .attributes = node.attributes};
  for (const std::string& name : node.inputs) use.inputs.push_back(Find(name));
  for (const std::string& name : node.outputs) use.wanted.push_back(live.contains(name));
  use.named_outputs = node.outputs.size() - std::ranges::count(node.outputs, "");
  const std::vector<StatePair>& states = state_.options.states;
  for (size_t i = 0; depth_ == 0 && !node.subgraphs().empty() && i < node.outputs.size(); ++i) {
    const auto pair = std::ranges::find(states, node.outputs[i], &StatePair::output);
    const auto input = pair == states.end() ? names_.end() : names_.find(pair->input);
    use.states.push_back(input != names_.end() && workspace_.IsTensor(input->second) ? input->second
                                                                                     : kOmitted);
  }
  for (const AttributeReference& reference : node.references) {
    Require(caller_attributes_ != nullptr, "an attribute refers to a caller, but the node is in no function");
    const auto given = std::ranges::find(*caller_attributes_, reference.target, &OnnxAttribute::name);
    if (given != caller_attributes_->end()) use.attributes.push_back({reference.name, given->value});
  }
  return use;
}

void Scope::Convert(const SourceNode& node, Context::Use use) {
  const std::vector<bool> wanted = use.wanted;
  Values results;
  const Labels* text = TextReadBy(node);
  if (text != nullptr) labels_[node.outputs[0]] = *text;
  if (text != nullptr && node.type == "Cast") {
    results = use.inputs;
  } else if (const CustomOperator* custom = FindCustom(state_.options, node)) {
    while (!use.inputs.empty() && use.inputs.back() == kOmitted) use.inputs.pop_back();
    ops::Types types;
    for (const Value input : use.inputs) types.push_back(workspace_.type(input).bound());
    results = workspace_.AddNode(OrRefuse(custom->make(use.attributes, types)), use.inputs, use.name);
  } else if (const SourceFunction* function = state_.model.FindFunction(node)) {
    results = CallFunction(*function, use);
  } else {
    results = ApplyRow(node, std::move(use));
  }

  results.resize(wanted.size(), kOmitted);
  Graph& graph = workspace_.graph();
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!wanted[i]) continue;
    if (results[i] == kOmitted) Unsupported("its output {} ({}) is not supported", i, Quote(node.outputs[i]));
    Bind(node.outputs[i], results[i]);
    // A body's names repeat with each call, so they would not say which tensor is meant.
    if (depth_ == 0 && workspace_.IsTensor(results[i]) && graph.info(results[i]).name.empty()) {
      graph.SetName(results[i], node.outputs[i]);
    }
  }
}

Values Scope::ApplyRow(const SourceNode& node, Context::Use use) {
  Context context(workspace_, *this, std::move(use));
  Values results = FindRow(node.type, node.domain)->handler(context);
  context.CheckAllRead();
  if (context.labels()) {
    if (depth_ > 0 && context.labels()->replace_text)
      Unsupported("text labels are supported only in the main graph");
    labels_[node.outputs[0]] = *context.labels();
  }
  return results;
}

/// Positions may stand for text only as long as nothing looks at them.
const Labels* Scope::TextReadBy(const SourceNode& node) const {
  constexpr int64_t kStringType = 8;
  constexpr std::string_view kViews[] = {"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"};
  for (const Names* names : {&node.inputs, &node.captures}) {
    for (const std::string& name : *names) {
      const Labels* labels = LabelsOf(name);
      if (labels == nullptr || !labels->replace_text) continue;
      const auto to = std::ranges::find(node.attributes, "to", &OnnxAttribute::name);
      const auto* type = to == node.attributes.end() ? nullptr : std::get_if<int64_t>(&to->value);
      const bool keeps = std::ranges::count(kViews, node.type) > 0 ||
                         (node.type == "Cast" && type != nullptr && *type == kStringType);
      if (keeps && node.domain.empty() && &name == node.inputs.data()) return labels;
      Unsupported("it reads text, which is not supported; end the model there with --out_nodes={}",
                  ShellWord(name));
    }
  }
  return nullptr;
}

Values Scope::CallFunction(const SourceFunction& function, const Context::Use& use) {
  std::vector<OnnxAttribute> attributes = use.attributes;
  for (const OnnxAttribute& attribute : attributes) {
    if (std::ranges::count(function.attribute_names, attribute.name) == 0) {
      Unsupported("the function has no attribute {}", Quote(attribute.name));
    }
  }
  attributes.insert(attributes.end(), function.defaults.begin(), function.defaults.end());
  Scope inner(*this, workspace_);
  inner.opsets_ = &function.opsets;
  inner.caller_attributes_ = &attributes;
  inner.prefix_ = use.name + "/";
  Values arguments = use.inputs;
  arguments.resize(std::max(arguments.size(), function.body.inputs.size()), kOmitted);
  std::vector<bool> wanted = use.wanted;
  wanted.resize(function.body.outputs.size());
  return inner.Run(function.body, arguments, wanted);
}

Values Scope::Captures(const SourceGraph& body) const {
  Values values;
  for (const std::string& name : body.captures) values.push_back(Find(name));
  return values;
}

Values Scope::Call(const SourceGraph& body, Workspace& workspace, const Values& arguments,
                   const Values& captures) {
  Scope inner(*this, workspace);
  for (size_t i = 0; i < captures.size(); ++i) inner.Bind(body.captures[i], captures[i]);
  return inner.Run(body, arguments, std::vector<bool>(body.outputs.size(), true));
}

Values Scope::Run(const SourceGraph& body, const Values& arguments, const std::vector<bool>& wanted) {
  // Old files list a body's initializers after its real inputs.
  Require(arguments.size() <= body.inputs.size() &&
              body.inputs.size() <= arguments.size() + body.initializers.size(),
          "its body takes {} inputs, but is given {}", body.inputs.size(), arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) Bind(body.inputs[i].name, arguments[i]);
  BindInitializers(body);
  Names outputs;
  for (size_t i = 0; i < wanted.size(); ++i) outputs.push_back(wanted[i] ? body.outputs[i].name : "");
  Translate(body, outputs);
  Values results;
  for (const std::string& name : outputs) results.push_back(Find(name));
  if (std::ranges::count(results, kFailed) > 0) throw FailedInside{};
  return results;
}

}  // namespace omlite::importer
