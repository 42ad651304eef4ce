#include "omlite/tools/conformance/conformance.h"

#include "omlite/tools/conformance/parts.h"

namespace omlite::tools {

void ConformanceReport::Add(int level, Dimension dimension, const std::string& name,
                            const std::string& fault) {
  Count& count = counts[level][static_cast<size_t>(dimension)];
  ++(fault.empty() ? count.passed : count.failed);
  if (!fault.empty()) failures.push_back(name + ": " + fault);
}

int ConformanceReport::level() const {
  int reached = -1;
  for (const auto& row : counts) {
    for (const Count& count : row) {
      if (count.failed > 0) return reached;
    }
    ++reached;
  }
  return reached;
}

std::vector<simd::Target> AllTargets() {
  std::vector<simd::Target> targets;
  while (const char* name = simd::AvailableTarget(targets.size()))
    targets.push_back(*simd::SelectTarget(name));
  return targets;
}

ConformanceReport RunConformance(const Profile& profile, const std::vector<simd::Target>& targets) {
  ConformanceReport report;
  for (const Scenario& scenario : MakeScenarios(profile)) RunScenario(scenario, profile, targets[0], report);
  for (const Example& example : MakeExamples(profile)) RunExample(example, profile, targets, report);
  return report;
}

}  // namespace omlite::tools
