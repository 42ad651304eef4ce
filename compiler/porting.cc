#include <unordered_map>

#include "omlite/compiler/conversion.h"
#include "omlite/compiler/default_bound.h"
#include "omlite/compiler/gears.h"
#include "omlite/compiler/plan.h"

namespace omlite {
namespace {

using TaskOfNode = std::unordered_map<std::string_view, const om::Task*>;

void KeepWorse(const om::Task*& known, const om::Task* other) {
  if (other != nullptr && (known == nullptr || compiler::IsOnCore(*known))) known = other;
}

/// Gives each source node one of its tasks, one that falls back if any does, and returns such a task for all
/// of `tasks`. A branch or loop has the tasks inside it.
const om::Task* FindWorstTasks(const std::vector<om::Task>& tasks, TaskOfNode& worst) {
  const om::Task* overall = nullptr;
  for (const om::Task& task : tasks) {
    if (std::holds_alternative<om::SizeTask>(task.work)) continue;
    const om::Task* leaf = &task;
    if (const auto* loop = std::get_if<om::LoopTask>(&task.work)) leaf = FindWorstTasks(loop->body, worst);
    if (const auto* branch = std::get_if<om::BranchTask>(&task.work)) {
      leaf = FindWorstTasks(branch->then_tasks, worst);
      KeepWorse(leaf, FindWorstTasks(branch->else_tasks, worst));
    }
    for (const std::string& name : task.nodes) KeepWorse(worst[name], leaf);
    KeepWorse(overall, leaf);
  }
  return overall;
}

void AssignEngines(const om::Plan& plan, bool no_fallback, std::vector<PortingVerdict>& verdicts) {
  TaskOfNode worst;
  FindWorstTasks(plan.tasks, worst);
  for (PortingVerdict& verdict : verdicts) {
    const NodeVerdict::Stage stage = verdict.node.stage;
    if (stage != NodeVerdict::Stage::kImported && stage != NodeVerdict::Stage::kUnused) continue;
    const om::Task* task = worst[verdict.node.name];
    verdict.legal = true;
    if (task == nullptr) {
      verdict.engine = PortingVerdict::Engine::kNone;
    } else if (compiler::IsOnCore(*task)) {
      verdict.engine = PortingVerdict::Engine::kAiCore;
    } else {
      verdict.engine = PortingVerdict::Engine::kAiCpu;
      verdict.legal = !no_fallback;
      verdict.reason = fmt::format("{}: {}", task->op, task->fallback_reason);
    }
  }
}

Status JudgeNodes(const std::string& path, const CompileOptions& options,
                  std::vector<PortingVerdict>& verdicts) {
  OMLITE_ASSIGN(auto conversion, compiler::Conversion::Start(options));
  OMLITE_ASSIGN(const auto gears, compiler::ShapesOfGears(options.onnx.input_shapes, options.gears));
  OMLITE_ASSIGN(const OnnxModel model, OnnxModel::Open(path));

  ImportOptions first_gear = options.onnx;
  first_gear.states = options.states;
  first_gear.input_shapes = gears[0];
  std::vector<NodeVerdict> imported;
  Graph part;
  std::vector<OpenDimension> dimensions;
  Result<Graph> graph = model.Import(first_gear, &imported, &part, &dimensions);
  for (const NodeVerdict& node : imported) verdicts.push_back({node});
  if (!graph && part.outputs().empty()) return graph.status();

  const Status whole = graph.status();
  const Status added = conversion.Add(whole ? *std::move(graph) : std::move(part), imported);
  if (added) AssignEngines(conversion.image().plans[0], options.no_fallback, verdicts);
  OMLITE_TRY(whole);
  OMLITE_TRY(compiler::CheckGearIsFixed(options.gears, dimensions));
  OMLITE_TRY(added);
  return conversion.CheckFallbacks();
}

}  // namespace

PortingReport CheckPorting(const std::string& onnx_path, const CompileOptions& options) {
  const auto attempt = [&](const CompileOptions& tried) {
    PortingReport report;
    report.status = compiler::WithoutExceptions([&] { return JudgeNodes(onnx_path, tried, report.nodes); });
    return report;
  };
  PortingReport best;
  const Status status = compiler::WithoutExceptions([&] {
    best = compiler::WithFittingBound(options, attempt);
    return Ok();
  });
  if (!status) best.status = status;
  return best;
}

}  // namespace omlite
