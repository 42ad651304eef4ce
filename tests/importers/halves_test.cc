// In a model of 16-bit floats, each ONNX operator rounds once.

#include <algorithm>
#include <set>
#include <string>

#include "omlite/importers/onnx.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/tests/importers/onnx_cases.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"

namespace omlite::test {
namespace {

bool RoundsToHalf(const Graph& graph, const Node& node) {
  static const std::set<std::string_view> kExact = {
      "Abs", "Broadcast", "Concat",  "Gather", "GatherElements", "Max",
      "Min", "Neg",       "Reshape", "Slice",  "Transpose",      "Where"};
  return !node.outputs.empty() && graph.type(node.outputs[0]).dtype == DataType::kF16 &&
         !kExact.contains(node.op.name());
}

/// The most roundings on any way from an input to an output. A product and its bias are one kernel.
int MostRoundings(const Graph& graph) {
  std::vector<int> roundings(graph.value_count());
  std::vector<bool> product(graph.value_count());
  int most = 0;
  for (const Node& node : graph.nodes()) {
    int before = 0;
    for (const Value input : node.inputs) before = std::max(before, roundings[static_cast<size_t>(input)]);
    const bool bias = node.op.name() == "Add" && product[static_cast<size_t>(node.inputs[0])];
    const int after = before + (RoundsToHalf(graph, node) && !bias ? 1 : 0);
    for (const Value output : node.outputs) {
      roundings[static_cast<size_t>(output)] = after;
      product[static_cast<size_t>(output)] = node.op.name() == "Conv" || node.op.name() == "MatMul";
    }
    most = std::max(most, after);
  }
  return most;
}

TEST_CASE("each operator of ONNX's test data rounds to f16 at most once") {
  int imported = 0;
  for (const std::filesystem::path& folder : CasesIn(std::string(kOnnxTestData) + "node")) {
    const std::string name = folder.filename();
    // A body's nodes are operators of their own, and ONNX quantizes in the precision of the scale.
    if (name.starts_with("test_scan") || name.starts_with("test_loop") ||
        name.starts_with("test_dynamicquantize"))
      continue;
    const std::vector<std::byte> file = SingleNodeInHalves(folder / "model.onnx");
    if (file.empty()) continue;
    // Some whose shapes depend on an input's value are refused.
    const Result<Graph> graph = ImportOnnxBytes(file);
    if (!graph) continue;
    CHECK_MESSAGE(MostRoundings(*graph) <= 1, name);
    ++imported;
  }
  CHECK(imported > 600);
}

TEST_CASE("a plain product keeps its weights in f16") {
  for (const std::string node :
       {"Conv(x, w)", "ConvTranspose(x, w)", "MatMul(x, w)", R"(Einsum<equation="bij,bjk->bik">(x, w))"}) {
    const Graph graph = Must(ImportOnnxBytes(
        OnnxFile(17, "g (float16[2,2,2] x, float16[2,2,2] w) => (float16[] y) { y = " + node + " }")));
    CHECK_MESSAGE(
        std::ranges::none_of(graph.nodes(), [](const Node& step) { return step.op.name() == "Cast"; }), node);
  }
}

}  // namespace
}  // namespace omlite::test
