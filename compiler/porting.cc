#include <unordered_map>

#include "omlite/compiler/conversion.h"
#include "omlite/compiler/gears.h"
#include "omlite/compiler/plan.h"

namespace omlite {
namespace {

/// An entry for each source node that has a task: one that falls back, if any does.
std::unordered_map<std::string_view, const om::Task*> WorstTasks(const om::Plan& plan) {
  std::unordered_map<std::string_view, const om::Task*> worst;
  compiler::ForEachLeafTask(plan.tasks, [&](const om::Task& task) {
    for (const std::string& name : task.nodes) {
      const om::Task*& known = worst[name];
      if (known == nullptr || compiler::IsOnCore(*known)) known = &task;
    }
  });
  return worst;
}

void AssignEngines(const om::Plan& plan, bool no_fallback, std::vector<PortingVerdict>& verdicts) {
  const auto worst = WorstTasks(plan);
  for (PortingVerdict& verdict : verdicts) {
    const auto found = worst.find(verdict.node.name);
    verdict.legal = true;
    if (found == worst.end()) {
      verdict.engine = PortingVerdict::Engine::kNone;
    } else if (compiler::IsOnCore(*found->second)) {
      verdict.engine = PortingVerdict::Engine::kAiCore;
    } else {
      verdict.engine = PortingVerdict::Engine::kAiCpu;
      verdict.legal = !no_fallback;
      verdict.reason = fmt::format("{}: {}", found->second->op, found->second->fallback_reason);
    }
  }
}

Status JudgeNodes(const std::string& path, const CompileOptions& options,
                  std::vector<PortingVerdict>& verdicts) {
  OMLITE_ASSIGN(auto conversion, compiler::Conversion::Start(options));
  OMLITE_ASSIGN(const auto gears, compiler::ShapesOfGears(options.onnx.input_shapes, options.gears));
  OMLITE_ASSIGN(const OnnxModel model, OnnxModel::Open(path));

  ImportOptions first_gear = options.onnx;
  first_gear.input_shapes = gears[0];
  std::vector<NodeVerdict> imported;
  Result<Graph> graph = model.Import(first_gear, &imported);
  for (NodeVerdict& node : imported) verdicts.push_back({std::move(node)});
  if (!graph) return graph.status();

  OMLITE_TRY(conversion.Add(*std::move(graph)));
  AssignEngines(conversion.image().plans[0], options.no_fallback, verdicts);
  return conversion.CheckFallbacks();
}

}  // namespace

PortingReport CheckPorting(const std::string& onnx_path, const CompileOptions& options) {
  PortingReport report;
  report.status = compiler::WithoutExceptions([&] { return JudgeNodes(onnx_path, options, report.nodes); });
  return report;
}

}  // namespace omlite
