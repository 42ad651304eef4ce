#include <set>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/evaluate.h"
#include "omlite/graph/passes/pipeline.h"
#include "omlite/graph/text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/dice.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tests/support/random_graph.h"

namespace omlite::test {
namespace {

constexpr double kTolerance = 1e-3;

TEST_CASE("random graphs compile to what their reference computes") {
  for (const uint64_t seed : Seeds(400)) {
    const RandomCase random = MakeRandomCase(seed);
    INFO("seed ", seed, ":\n", Print(random.graph, {.comments = true}));
    CheckCompiled(random.graph, random.inputs, {}, kTolerance);
  }
}

TEST_CASE("random graphs compile right with any one pass off, or all") {
  std::vector<std::string> names = {"all", "all", "all"};
  for (const PassDescription& pass : ListPasses()) names.emplace_back(pass.name);
  for (const uint64_t seed : Seeds(200)) {
    const RandomCase random = MakeRandomCase(~seed);
    const std::string& off = names[seed % names.size()];
    INFO("seed ", seed, " without ", off, ":\n", Print(random.graph, {.comments = true}));
    CheckCompiled(random.graph, random.inputs, {.disabled_passes = {off}}, kTolerance);
  }
}

int64_t NodesIn(const Graph& graph) {
  int64_t count = std::ssize(graph.nodes());
  for (const Node& node : graph.nodes()) {
    for (const Graph* body : ops::BodiesOf(node.op)) count += NodesIn(*body);
  }
  return count;
}

TEST_CASE("random graphs set off the passes, whose rules do not undo each other") {
  std::set<std::string_view> active;
  for (const uint64_t seed : Seeds(400)) {
    const Graph graph = MakeRandomCase(seed).graph;
    std::vector<passes::RewriteCount> counts;
    Must(passes::Optimize(graph, {HostProfile(), {}, &counts}));
    for (const passes::RewriteCount& entry : counts) {
      INFO("seed ", seed, ", rule '", std::string(entry.rule), "':\n", Print(graph, {.comments = true}));
      CHECK(entry.count <= 3 * NodesIn(graph));
      active.insert(entry.pass);
    }
  }
  for (const char* pass : {"dead-code", "constant-folding", "algebra", "views", "common-subexpressions",
                           "body-inputs", "activations", "normalizations", "layout", "fold-padding",
                           "reshapes", "fold-scales", "attention", "epilogues", "elementwise-fusion"}) {
    CAPTURE(std::string(pass));
    CHECK(active.contains(pass));
  }
}

TEST_CASE("random graphs survive the text form") {
  constexpr PrintOptions kWhole{.max_elements = 1'000'000};
  for (const uint64_t seed : Seeds(40)) {
    const RandomCase random = MakeRandomCase(seed);
    const std::string text = Print(random.graph, kWhole);
    const Graph parsed = Must(Parse(text));
    CHECK(Print(parsed, kWhole) == text);
    CHECK(Must(Evaluate(parsed, random.inputs)) == Must(Evaluate(random.graph, random.inputs)));
  }
}

}  // namespace
}  // namespace omlite::test
