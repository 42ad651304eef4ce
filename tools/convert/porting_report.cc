#include <algorithm>
#include <array>

#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/convert/reports.h"

namespace omlite::tools {
namespace {

using Engine = PortingVerdict::Engine;

/// Whether a node meets each condition, as far as that is known. The order is that of kConditions.
std::array<std::optional<bool>, 3> ConditionsOf(const PortingVerdict& verdict) {
  switch (verdict.node.stage) {
    case NodeVerdict::Stage::kUnknownOperator:
      return {false};
    case NodeVerdict::Stage::kUnsupportedUse:
      return {true, false};
    case NodeVerdict::Stage::kNotReached:
      return {true};
    case NodeVerdict::Stage::kUnused:
      return {};
    case NodeVerdict::Stage::kImported:
      break;
  }
  if (verdict.engine == Engine::kUnknown && verdict.reason.empty()) return {true, true};
  return {true, true, verdict.legal};
}

struct Condition {
  const char* key;
  const char* when_missing;
};

constexpr std::array<Condition, 3> kConditions = {{{"operator_known", "unknown operator"},
                                                   {"types_and_shapes_supported", "unsupported use"},
                                                   {"legal_on_profile", "illegal on the profile"}}};

const Condition* FirstMissing(const PortingVerdict& verdict) {
  const auto met = ConditionsOf(verdict);
  const auto* missing = std::find(met.begin(), met.end(), false);
  return missing == met.end() ? nullptr : &kConditions[missing - met.begin()];
}

const std::string& ReasonOf(const PortingVerdict& verdict) {
  return verdict.node.reason.empty() ? verdict.reason : verdict.node.reason;
}

Json EngineJson(Engine engine) {
  constexpr std::array kNames = {"", "none", "ai_core", "ai_cpu"};
  return engine == Engine::kUnknown ? Json() : Json(kNames[static_cast<size_t>(engine)]);
}

Json VerdictJson(const PortingVerdict& verdict) {
  Json json = Json::Object();
  json.Set("name", verdict.node.name).Set("type", verdict.node.type).Set("opset", verdict.node.opset);
  const auto met = ConditionsOf(verdict);
  for (size_t i = 0; i < met.size(); ++i) json.Set(kConditions[i].key, met[i] ? Json(*met[i]) : Json());
  const Condition* missing = FirstMissing(verdict);
  json.Set("engine", EngineJson(verdict.engine))
      .Set("first_missing", missing != nullptr ? Json(missing->key) : Json());
  json.Set("reason", ReasonOf(verdict));
  return json;
}

}  // namespace

void PrintPortingReport(const PortingReport& report) {
  if (report.nodes.empty()) return;
  std::vector<std::vector<std::string>> rows = {{"node", "type", "opset", "verdict", "reason"}};
  std::array<int64_t, 4> by_engine{};
  int64_t refused = 0;
  for (const PortingVerdict& verdict : report.nodes) {
    const Condition* missing = FirstMissing(verdict);
    ++(missing != nullptr ? refused : by_engine[static_cast<size_t>(verdict.engine)]);
    if (missing == nullptr && verdict.engine != Engine::kAiCpu) continue;
    rows.push_back({verdict.node.name, verdict.node.type, std::to_string(verdict.node.opset),
                    missing != nullptr ? missing->when_missing : "runs on the AI CPU", ReasonOf(verdict)});
  }
  if (rows.size() > 1) PrintTable(rows);
  const auto [undecided, no_task, core, cpu] = by_engine;
  Print("{}: {} on the AI Core, {} on the AI CPU, {} without a task, {} refused, {} undecided\n",
        Plural(report.nodes.size(), "node"), core, cpu, no_task, refused, undecided);
}

Json PortingReportJson(const PortingReport& report) {
  Json nodes = Json::Array();
  for (const PortingVerdict& verdict : report.nodes) nodes.Append(VerdictJson(verdict));
  Json json = Json::Object();
  json.Set("result", report.status ? "success" : "failed")
      .Set("parsed", report.status.ok() || !report.nodes.empty());
  json.Set("message", report.status.message()).Set("nodes", std::move(nodes));
  return json;
}

}  // namespace omlite::tools
