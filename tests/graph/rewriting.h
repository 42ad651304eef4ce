#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "omlite/graph/evaluate.h"
#include "omlite/graph/passes/pipeline.h"
#include "omlite/graph/text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {

using PassNames = std::vector<std::string_view>;

inline Graph OptimizeWith(const PassNames& enabled, const Graph& graph,
                          const Profile& profile = HostProfile()) {
  std::vector<std::string> disabled;
  for (const passes::Pass* pass : passes::AllPasses()) {
    if (std::ranges::count(enabled, pass->name) == 0) disabled.emplace_back(pass->name);
  }
  REQUIRE(disabled.size() + enabled.size() == passes::AllPasses().size());
  return Must(passes::Optimize(graph, {profile, disabled}));
}

/// The text without the names of intermediate values or the elements of constants that vary.
inline std::string Outline(Graph graph) {
  for (size_t index = 0; index < graph.value_count(); ++index) {
    const auto value = static_cast<Value>(index);
    if (std::ranges::count(graph.inputs(), value) == 0) graph.SetName(value, "");
  }
  return Print(graph, {.max_elements = 1});
}

/// Checks that the passes turn the body `before` into `after`, and that it still computes the same.
inline void CheckRewrite(const PassNames& enabled, const std::string& inputs, const std::string& before,
                         const std::string& after) {
  CAPTURE(before);
  const Graph original = GraphFrom(inputs + '\n' + before);
  const Graph optimized = OptimizeWith(enabled, original);
  CHECK(Outline(optimized) == Outline(GraphFrom(inputs + '\n' + after)));
  const ops::Tensors values = InputsFor(original);
  CheckTensors(Must(Evaluate(optimized, values)), Must(Evaluate(original, values)), 1e-5);
}

inline void CheckUnchanged(const PassNames& enabled, const std::string& inputs, const std::string& body) {
  CheckRewrite(enabled, inputs, body, body);
}

}  // namespace omlite::test
