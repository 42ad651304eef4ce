#include <algorithm>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/passes/pass.h"

namespace omlite::passes {
namespace {

/// What becomes of one input of a body.
struct InputFate {
  bool kept = false;
  const Tensor* constant = nullptr;
};

void MarkReadInputs(const Graph& body, std::vector<InputFate>& fates) {
  std::vector<bool> read(body.value_count());
  for (const Node& node : body.nodes()) {
    for (const Value input : node.inputs) read[IndexOf(input)] = true;
  }
  for (const GraphOutput& output : body.outputs()) read[IndexOf(output.value)] = true;
  for (size_t i = 0; i < fates.size(); ++i) {
    if (read[IndexOf(body.inputs()[i])] && fates[i].constant == nullptr) fates[i].kept = true;
  }
}

Result<Graph> Specialize(const Graph& body, const std::vector<InputFate>& fates) {
  Graph result;
  for (const Guard& guard : body.guards()) result.AddGuard(guard);
  Values renamed(body.value_count());
  for (size_t index = 0; index < body.value_count(); ++index) {
    if (const auto& constant = body.info(static_cast<Value>(index)).constant)
      renamed[index] = result.AddConstant(*constant);
  }
  for (size_t i = 0; i < fates.size(); ++i) {
    const Value input = body.inputs()[i];
    if (fates[i].constant != nullptr) renamed[IndexOf(input)] = result.AddConstant(*fates[i].constant);
    if (!fates[i].kept) continue;
    OMLITE_ASSIGN(renamed[IndexOf(input)], result.AddInput(body.info(input).name, body.type(input)));
  }
  for (const Node& node : body.nodes()) {
    Values inputs;
    for (const Value input : node.inputs) inputs.push_back(renamed[IndexOf(input)]);
    OMLITE_ASSIGN(const Values outputs, result.AddNode(node.op, std::move(inputs), node.origins));
    for (size_t i = 0; i < outputs.size(); ++i) {
      renamed[IndexOf(node.outputs[i])] = outputs[i];
      result.SetName(outputs[i], body.info(node.outputs[i]).name);
    }
  }
  for (const GraphOutput& output : body.outputs())
    result.AddOutput({output.name, renamed[IndexOf(output.value)]});
  return result;
}

/// Inside a body, a weight must be known as a constant to be folded and packed.
MaybePatch MoveConstantsInside(const Site& site) {
  const Dataflow::Vertex& node = site.node();
  const std::vector<const Graph*> bodies = ops::BodiesOf(node.op);
  if (bodies.empty()) return std::nullopt;
  const size_t first = site.As<ops::If>() ? 1 : 0;
  const size_t carried = site.As<ops::While>() ? node.outputs.size() : 0;

  std::vector<InputFate> fates;
  for (size_t i = first; i < node.inputs.size(); ++i) {
    fates.push_back(i < carried ? InputFate{true} : InputFate{false, site.graph.constant(node.inputs[i])});
  }
  for (const Graph* body : bodies) MarkReadInputs(*body, fates);
  Values inputs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (i < first || fates[i - first].kept) inputs.push_back(node.inputs[i]);
  }
  if (inputs == node.inputs) return std::nullopt;

  std::vector<Graph> specialized;
  for (const Graph* body : bodies) {
    Result<Graph> graph = Specialize(*body, fates);
    if (!graph) return std::nullopt;
    specialized.push_back(*std::move(graph));
  }
  Patch patch(site.graph);
  const Values results = patch.AddNode(ops::WithBodies(node.op, std::move(specialized)), inputs, site.id);
  for (size_t i = 0; i < results.size(); ++i) patch.Replace(node.outputs[i], results[i]);
  return patch;
}

constexpr Rule kBodyRules[] = {{"constant or unread input", MoveConstantsInside}};

}  // namespace

const Pass kBodyInputs = {"body-inputs", "moves constants into the branches and loops that read them",
                          kBodyRules};

}  // namespace omlite::passes
