#include "omlite/importers/onnx.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "omlite/base/limits.h"
#include "omlite/graph/canonical.h"
#include "omlite/importers/failures.h"
#include "omlite/importers/model_inputs.h"
#include "omlite/importers/scope.h"
#include "omlite/importers/state_pairs.h"

namespace omlite::importer {
namespace {

/// The tensor that an entry of --out_nodes means.
std::string ResolveOutNode(const SourceGraph& graph, const std::string& entry) {
  const auto defines = [&](const SourceNode& node) { return std::ranges::count(node.outputs, entry) > 0; };
  if (!entry.empty() && (std::ranges::any_of(graph.nodes, defines) ||
                         std::ranges::count(graph.inputs, entry, &Port::name) > 0)) {
    return entry;
  }
  size_t index = 0;
  auto node = std::ranges::find(graph.nodes, entry, &SourceNode::name);
  if (const size_t colon = entry.rfind(':'); node == graph.nodes.end() && colon != std::string::npos) {
    const char* end = entry.data() + entry.size();
    const auto parsed = std::from_chars(entry.data() + colon + 1, end, index);
    if (parsed.ec == std::errc() && parsed.ptr == end) {
      node = std::ranges::find(graph.nodes, entry.substr(0, colon), &SourceNode::name);
    }
  }
  if (node == graph.nodes.end()) {
    Refuse(Code::kInvalidArgument, "--out_nodes: the model has no tensor or node named {}", Quote(entry));
  }
  if (index >= node->outputs.size() || node->outputs[index].empty()) {
    Refuse(Code::kInvalidArgument, "--out_nodes: node {} has no output {}", Quote(node->name), index);
  }
  return node->outputs[index];
}

Names OutputNames(const SourceGraph& graph, const ImportOptions& options) {
  Names names;
  for (const std::string& entry : options.out_nodes) names.push_back(ResolveOutNode(graph, entry));
  if (!names.empty()) return names;
  for (const Port& output : graph.outputs) names.push_back(output.name);
  Require(!names.empty(), "the model has no outputs; name some with --out_nodes");
  return names;
}

GraphOutput MakeOutput(const Workspace& workspace, const std::string& name, Value value) {
  if (value == kFailed) return {};
  if (workspace.As<Sequence>(value) != nullptr || workspace.As<List>(value) != nullptr ||
      workspace.As<EmptyOptional>(value) != nullptr) {
    Unsupported(
        "a model's outputs must be tensors, not sequences or optionals; choose others with --out_nodes");
  }
  workspace.type(value);
  return {name, value};
}

Value AtLastPosition(Workspace& workspace, const std::string& name, Value value) {
  Builder b(workspace, name);
  if (b.rank(value) < 2)
    Refuse(Code::kInvalidArgument, "--last_position needs an axis of positions before the last, but it is {}",
           ToString(b.type(value)));
  b.RequireAtMost(1, b.dim(value, -2), "there is no last position");
  return b.Slice(value, -2, b.dim(value, -2) - 1, 1);
}

/// Returns the names of those that it could add.
Names AddOutputs(const Scope& scope, Workspace& workspace, const Names& outputs,
                 std::vector<Status>& problems) {
  ImportRemarks& remarks = scope.state().remarks;
  Names added;
  for (const std::string& name : outputs) {
    const auto output = Catching([&] {
      GraphOutput made = MakeOutput(workspace, name, scope.Find(name));
      if (scope.Find(name) != kFailed && std::ranges::count(scope.state().options.last_position, name) > 0)
        made.value = AtLastPosition(workspace, name, made.value);
      return made;
    });
    if (!output) problems.push_back(At("output " + Quote(name), output.status()));
    if (!output || scope.Find(name) == kFailed) continue;
    workspace.graph().AddOutput(*output);
    added.push_back(name);
    if (const Labels* labels = scope.LabelsOf(name)) {
      remarks.metadata["labels." + name] = labels->list;
      remarks.notes.push_back(fmt::format(
          "output {} is {} the metadata {}", Quote(name),
          labels->replace_text ? "not text, but positions in"
                               : "not a list of maps, but a tensor with a column for each class in",
          Quote("labels." + name)));
    }
  }
  return added;
}

void AppendInnerFailures(const std::vector<Failure>& failures, std::vector<NodeVerdict>& verdicts) {
  std::set<std::pair<std::string, std::string>> listed;
  for (const NodeVerdict& verdict : verdicts) listed.emplace(verdict.name, verdict.reason);
  for (const Failure& failure : failures) {
    if (!listed.contains({failure.verdict.name, failure.verdict.reason})) verdicts.push_back(failure.verdict);
  }
}

/// Makes an output of each tensor that was imported, and that a node reads which was not.
void OutputWhatFailuresRead(const Scope& scope, Workspace& workspace, const SourceGraph& graph,
                            const std::vector<NodeVerdict>& verdicts) {
  std::set<std::string> names;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (verdicts[i].stage == NodeVerdict::Stage::kImported ||
        verdicts[i].stage == NodeVerdict::Stage::kUnused)
      continue;
    names.insert(graph.nodes[i].inputs.begin(), graph.nodes[i].inputs.end());
    names.insert(graph.nodes[i].captures.begin(), graph.nodes[i].captures.end());
  }
  names.erase("");
  for (const std::string& name : names) {
    const auto output = Catching([&] { return MakeOutput(workspace, name, scope.Find(name)); });
    if (output && scope.Find(name) != kFailed) workspace.graph().AddOutput(*output);
  }
}

/// The nodes that calls in `graph` add to it, at least, and no more than passes the limit. Each function is
/// counted once, so a tree of calls that is far too large is refused before any of it is built.
int64_t InlinedNodes(const SourceModel& model, const SourceGraph& graph, int depth,
                     std::map<const SourceFunction*, int64_t>& counts) {
  int64_t total = 0;
  for (const SourceNode& node : graph.nodes) {
    const SourceFunction* function = model.FindFunction(node);
    if (function == nullptr || depth == kMaxSourceNesting) continue;
    const auto [count, is_new] = counts.try_emplace(function, 0);
    if (is_new)
      count->second =
          std::ssize(function->body.nodes) + InlinedNodes(model, function->body, depth + 1, counts);
    total = std::min(total + count->second, kMaxSourceNodes + 1);
  }
  return total;
}

/// One attempt at a model, with its dimensions as they are known so far.
struct Translation {
  Status status;
  Graph graph;  ///< Of the nodes that did not fail.
  std::vector<NodeVerdict> verdicts;
  bool passed_a_limit = false;
  ImportRemarks remarks;
};

Translation Translate(const SourceModel& model, const ImportOptions& options, const Names& outputs,
                      Dimensions& dimensions, Guesses& guesses) {
  dimensions.StartTranslation();
  guesses.made.clear();
  std::map<const SourceFunction*, int64_t> counts;
  ImportState state{model, options, guesses};
  state.budget.ExpectNodes(InlinedNodes(model, model.graph, 0, counts));
  Workspace workspace(state.budget, dimensions);
  Scope scope(state, workspace);
  std::vector<Status> problems = BindModelInputs(scope, workspace, outputs);
  scope.BindInitializers(model.graph);
  Translation result;
  scope.Translate(model.graph, outputs, &result.verdicts);
  AppendInnerFailures(state.failures, result.verdicts);
  const bool flags_are_wrong = std::ranges::count(problems, Code::kInvalidArgument, &Status::code) > 0;
  Names kept = AddOutputs(scope, workspace, outputs, problems);
  if (flags_are_wrong || kept.size() == outputs.size()) kept.clear();
  result.status = Summarize(std::move(problems), state.failures, kept);
  if (!result.status) OutputWhatFailuresRead(scope, workspace, model.graph, result.verdicts);
  result.graph = std::move(workspace.graph());
  result.remarks = std::move(state.remarks);
  result.passed_a_limit = state.budget.exhausted();
  return result;
}

/// Translates until the guards teach no more.
Translation TranslateAndLearn(const SourceModel& model, const ImportOptions& options, const Names& outputs,
                              Dimensions& dimensions, Guesses& guesses) {
  constexpr int kMostTranslations = 6;
  for (int count = 1;; ++count) {
    Translation result = Translate(model, options, outputs, dimensions, guesses);
    if (count == kMostTranslations || result.passed_a_limit || !dimensions.Learn(result.graph.guards()))
      return result;
  }
}

/// A failure may be due to sizes that the user never chose.
Status WithRanges(const Status& failure, const Translation& translation, const Dimensions& dimensions) {
  const auto is_misused = [](const NodeVerdict& node) {
    return node.stage == NodeVerdict::Stage::kUnsupportedUse;
  };
  std::string flags;
  for (const OpenDimension& open : dimensions.Describe()) flags += " " + FlagOf(open.range);
  if (flags.empty() || std::ranges::none_of(translation.verdicts, is_misused)) return failure;
  return Error(failure.code(), "{}\nthe open dimensions were taken as{}", failure.message(), flags);
}

/// With the states' patterns expanded.
ImportOptions Checked(ImportOptions options, const PortNames& names) {
  if (options.default_bound.value_or(1) < 1)
    Refuse(Code::kInvalidArgument, "--default_bound must be at least 1");
  for (const std::string& name : options.last_position) {
    if (std::ranges::count(names.outputs, name) == 0)
      Refuse(Code::kInvalidArgument, "--last_position: the model has no output {}; its first is {}",
             Quote(name), Quote(names.outputs[0]));
  }
  options.states = ExpandStates(options.states, names);
  return options;
}

void SuggestStates(const PortNames& names, std::vector<std::string>& notes) {
  std::string flags;
  for (const auto& [output, input] : GuessStates(names))
    flags += " --state=" + ShellWord(output + ':' + input);
  if (!flags.empty())
    notes.push_back("the model hands on a cache, which each run would copy; to keep it in the session, add" +
                    flags);
}

Graph ImportModel(const SourceModel& model, const ImportOptions& given, std::vector<NodeVerdict>* verdicts,
                  Graph* imported_part, std::vector<OpenDimension>* described, ImportRemarks* remarks) {
  constexpr size_t kMostReversals = 3;
  PortNames names{.outputs = OutputNames(model.graph, given)};
  for (const Port* input : RealInputs(model.graph)) names.inputs.push_back(input->name);
  const Names& outputs = names.outputs;
  const ImportOptions options = Checked(given, names);
  const Dimensions named(NameDimensions(model.graph, FilledInputs(model.graph, options, outputs), options),
                         options.default_bound);
  Dimensions dimensions = named;
  Guesses guesses;
  Translation result = Translate(model, options, outputs, dimensions, guesses);
  Names guessed = guesses.made;
  if (!result.passed_a_limit && dimensions.Learn(result.graph.guards()))
    result = TranslateAndLearn(model, options, outputs, dimensions, guesses);

  // Exporters write an If for a squeeze that in truth always happens.
  for (size_t tried = 0;
       !result.status && !result.passed_a_limit && tried < std::min(guessed.size(), kMostReversals);
       ++tried) {
    Dimensions other = named;
    guesses.reversed = {guessed[tried]};
    if (Translation again = TranslateAndLearn(model, options, outputs, other, guesses); again.status) {
      result = std::move(again);
      dimensions = std::move(other);
    }
  }

  if (verdicts != nullptr) *verdicts = result.verdicts;
  if (const auto opset = model.opsets.find(""); opset != model.opsets.end() && opset->second > kNewestOpset) {
    result.remarks.notes.push_back(
        fmt::format("opset {} is newer than omlite, so its operators have their meaning in opset {}",
                    opset->second, kNewestOpset));
  }
  if (options.states.empty()) SuggestStates(names, result.remarks.notes);
  if (remarks != nullptr) *remarks = std::move(result.remarks);
  if (described != nullptr) *described = dimensions.Describe();
  if (!result.status && verdicts != nullptr && imported_part != nullptr)
    *imported_part = OrRefuse(Canonical(result.graph));
  if (!result.status) OrRefuse(WithRanges(result.status, result, dimensions));
  dimensions.CheckGivenRanges();
  return OrRefuse(Canonical(result.graph));
}

void Tally(const SourceGraph& graph, std::map<std::string, int64_t>& counts, int64_t& weight_bytes) {
  for (const Initializer& weight : graph.initializers) weight_bytes += weight.tensor.type().bytes();
  for (const SourceNode& node : graph.nodes) {
    ++counts[node.qualified_type()];
    for (const OnnxAttribute& attribute : node.attributes) {
      if (const auto* tensor = std::get_if<Tensor>(&attribute.value)) weight_bytes += tensor->type().bytes();
    }
    for (const SourceGraph* body : node.subgraphs()) Tally(*body, counts, weight_bytes);
  }
}

Result<std::shared_ptr<const SourceModel>> ParseModel(std::span<const std::byte> bytes,
                                                      const std::optional<std::string>& path) {
  return Catching([&] { return std::make_shared<const SourceModel>(ReadSourceModel(bytes, path)); });
}

}  // namespace
}  // namespace omlite::importer

namespace omlite {

std::string ToString(const OnnxDescription::Port& port) {
  if (!port.shape) return port.type_name + (port.dtype == DataType::kUndefined ? "" : "[...]");
  std::string sizes;
  for (const OnnxDescription::Dimension& dimension : *port.shape) {
    if (!sizes.empty()) sizes += ',';
    sizes += dimension.size             ? std::to_string(*dimension.size)
             : dimension.symbol.empty() ? "?"
                                        : dimension.symbol;
  }
  return port.type_name + "[" + sizes + "]";
}

Result<OnnxModel> OnnxModel::Open(const std::string& path) {
  const Result<importer::FileBytes> file = importer::FileBytes::Map(path);
  const auto source = file ? importer::ParseModel(file->bytes(), path) : file.status();
  OMLITE_TRY(At(Escape(path), source.status()));
  return OnnxModel(*source);
}

Result<OnnxModel> OnnxModel::FromBytes(std::span<const std::byte> bytes) {
  const auto source = importer::ParseModel(bytes, std::nullopt);
  OMLITE_TRY(At("the model in memory", source.status()));
  return OnnxModel(*source);
}

OnnxDescription OnnxModel::Describe() const {
  OnnxDescription description{
      .ir_version = source_->ir_version, .producer = source_->producer, .about = source_->about};
  for (const auto& [domain, version] : source_->opsets) description.opsets.push_back({domain, version});
  for (const importer::Port* input : importer::RealInputs(source_->graph))
    description.inputs.push_back(*input);
  std::set<std::string_view> filled;
  for (const importer::Initializer& weight : source_->graph.initializers) filled.insert(weight.name);
  for (const importer::Port& input : source_->graph.inputs) {
    if (filled.contains(input.name)) description.optional_inputs.push_back(input);
  }
  description.outputs = source_->graph.outputs;
  std::map<std::string, int64_t> counts;
  importer::Tally(source_->graph, counts, description.weight_bytes);
  for (const auto& [key, function] : source_->functions) {
    importer::Tally(function.body, counts, description.weight_bytes);
  }
  for (const auto& [type, count] : counts) description.operators.push_back({type, count});
  std::ranges::stable_sort(description.operators, std::greater(), &OnnxDescription::OperatorCount::count);
  return description;
}

std::map<std::string, std::string> OnnxModel::ProducersOf(std::span<const GraphOutput> outputs) const {
  std::map<std::string, std::string> producers;
  for (const GraphOutput& output : outputs) producers[output.name];
  for (const importer::SourceNode& node : source_->graph.nodes) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const auto found = producers.find(node.outputs[i]);
      if (found != producers.end()) found->second = fmt::format("{}:{}", node.name, i);
    }
  }
  return producers;
}

Result<Graph> OnnxModel::Import(const ImportOptions& options, std::vector<NodeVerdict>* verdicts,
                                Graph* imported_part, std::vector<OpenDimension>* dimensions,
                                ImportRemarks* remarks) const {
  if (verdicts != nullptr) verdicts->clear();
  return importer::Catching(
      [&] { return importer::ImportModel(*source_, options, verdicts, imported_part, dimensions, remarks); });
}

Result<Graph> ImportOnnxFile(const std::string& path, const ImportOptions& options) {
  OMLITE_ASSIGN(const OnnxModel model, OnnxModel::Open(path));
  return model.Import(options);
}

Result<Graph> ImportOnnxBytes(std::span<const std::byte> bytes, const ImportOptions& options) {
  OMLITE_ASSIGN(const OnnxModel model, OnnxModel::FromBytes(bytes));
  return model.Import(options);
}

}  // namespace omlite
