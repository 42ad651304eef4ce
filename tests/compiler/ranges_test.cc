// Conversions for ranges of sizes, held to conversions for one size and to the reference.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/graph/evaluate.h"
#include "omlite/graph/open_sizes.h"
#include "omlite/graph/text.h"
#include "omlite/ops/tensor/sizes.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/dice.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tests/support/random_graph.h"
#include "omlite/tests/support/random_layers.h"

namespace omlite::test {
namespace {

/// Finds sizes at which a graph has values that are not finite, or so large that their rounding would show.
class WildnessWatch final : public ValueObserver {
 public:
  void OnValue(Value /*value*/, const Tensor& tensor) override {
    if (tensor.dtype() != DataType::kF32) return;
    for (const float x : tensor.values<float>()) wild = wild || (x != -INFINITY && !(std::abs(x) <= 1000));
  }
  bool wild = false;
};

enum class Pick : uint8_t { kLeast, kGreatest, kAtEdge };

/// Tiles are multiples of 6, 8 or 16, and totals are cut in halves.
int64_t PickSize(const Dim& variable, Pick pick, Dice& dice) {
  if (pick != Pick::kAtEdge) return pick == Pick::kLeast ? variable.low() : variable.high();
  const int64_t any = variable.low() + dice.Below(variable.high() - variable.low() + 1);
  const int64_t step = dice.Among<int64_t>({1, 1, 6, 8, 16, 48, 64, 128});
  const int64_t edge = (any / step * step) + dice.Below(3) - 1;
  return edge > 1 && edge >= variable.low() && edge <= variable.high() ? edge : any;
}

struct SizedInputs {
  Substitution sizes;
  ops::Tensors inputs;
  std::string text;
};

/// An input of type i64[] gives the size from data that has its name.
SizedInputs PickInputs(const Graph& graph, Pick pick, Dice& dice) {
  SizedInputs trial;
  for (const Value input : graph.inputs()) {
    const ValueInfo& info = graph.info(input);
    std::vector<Dim> variables;
    for (const Dim& size : info.type.shape) CollectVariables(size, variables);
    for (const Dim& variable : variables) {
      if (!trial.sizes.Has(variable)) trial.sizes.Set(variable, PickSize(variable, pick, dice));
    }
    TensorType type{info.type.dtype, {}};
    for (const Dim& size : info.type.shape) type.shape.push_back(trial.sizes(size).value());
    Tensor& tensor = trial.inputs.emplace_back(NoiseOf(type, dice.Below(1000)));
    trial.text += fmt::format(" {}: {}", info.name, ToString(type));
    for (const Node& node : graph.nodes()) {
      const auto* size = node.op.As<ops::Size>();
      if (size == nullptr || ToString(size->variable) != info.name) continue;
      tensor = Tensor::Scalar(PickSize(size->variable, pick, dice));
      trial.text += fmt::format("={}", tensor.values<int64_t>()[0]);
    }
  }
  return trial;
}

/// One graph, converted once for its ranges.
class RangedConversions {
 public:
  RangedConversions(const RangedCase& test, const Profile& chip)
      : test_(test),
        host_(Must(Compile(test.graph, OptionsFor(HostProfile())))),
        one_thread_(host_),
        two_threads_(host_, {.threads = 2}),
        checked_(Must(Compile(test.graph, OptionsFor(chip))), {.check = true}) {}

  /// False if the values at these sizes are too wild to compare.
  bool Check(SizedInputs trial) {
    INFO("at", trial.text);
    WildnessWatch watch;
    const ops::Tensors wanted = Must(Evaluate(test_.graph, trial.inputs, &watch));
    const ops::Tensors got = Must(one_thread_.RunAtTheirSizes(trial.inputs));
    CHECK_MESSAGE((Must(two_threads_.RunAtTheirSizes(trial.inputs)) == got), "two threads give other bits");
    const ops::Tensors staged = Must(checked_.RunAtTheirSizes(trial.inputs));
    if (watch.wild) return false;

    Runner fixed(Must(Substituted(test_.graph, trial.sizes)), OptionsFor(HostProfile()));
    CheckFallbacks(fixed.summary());
    Compare("on host, against the reference", got, wanted, test_.to_reference);
    Compare("on host, against a fixed conversion", got, fixed.Run(trial.inputs), test_.to_fixed);
    Compare("on the chip, against the reference", staged, wanted, test_.to_reference);
    return true;
  }

 private:
  /// Open sizes bring no heavy operator to the AI CPU.
  void CheckFallbacks(const CompileSummary& fixed) const {
    for (const CompileSummary::Fallback& fallback : host_.summary().fallbacks) {
      const bool is_heavy = fallback.op == "MatMul" || fallback.op == "Conv" || fallback.op == "Pool" ||
                            fallback.op == "Reduce" || fallback.op == "Softmax" ||
                            fallback.op == "LayerNorm" || fallback.op == "Copy";
      CHECK_MESSAGE(
          (!is_heavy || std::ranges::count(fixed.fallbacks, fallback.op, &CompileSummary::Fallback::op) > 0),
          fallback.op, ": ", fallback.reason);
    }
  }

  static void Compare(const std::string& which, const ops::Tensors& got, const ops::Tensors& wanted,
                      double tolerance) {
    INFO(which);
    CheckTensors(got, wanted, tolerance);
  }

  CompileOptions OptionsFor(const Profile& profile) const {
    return {.profile = &profile, .precision = test_.precision};
  }

  const RangedCase& test_;
  CompiledModel host_;
  Runner one_thread_;
  Runner two_threads_;
  Runner checked_;
};

const Profile& A2a3() {
  static const Profile kChip = Must(LoadProfile("a2a3"));
  return kChip;
}

/// Gives the number of sizes, out of `edges` and the two ends, at which results were compared.
int64_t CheckRanges(const RangedCase& test, const Profile& chip, uint64_t seed, int64_t edges) {
  INFO("seed ", seed, ", with ", std::string(chip.name.data()), ":\n", Print(test.graph, {.comments = true}));
  Dice dice(seed);
  RangedConversions conversions(test, chip);
  int64_t compared = 0;
  for (int64_t turn = -2; turn < edges; ++turn) {
    const Pick pick = turn == -2 ? Pick::kLeast : turn == -1 ? Pick::kGreatest : Pick::kAtEdge;
    compared += conversions.Check(PickInputs(test.graph, pick, dice)) ? 1 : 0;
  }
  return compared;
}

TEST_CASE("random graphs with ranges compute what fixed conversions do") {
  const std::vector<uint64_t> seeds = Seeds(240);
  int64_t compared = 0;
  // a2a3 holds these tensors in one tile, so the profile with small buffers takes turns with it.
  for (const uint64_t seed : seeds)
    compared += CheckRanges({MakeRangedGraph(seed)}, seed % 2 == 0 ? A2a3() : StagedProfile(), seed, 2);
  CHECK(compared >= 3 * std::ssize(seeds));
}

TEST_CASE("layers of several tiles with ranges compute what fixed conversions do") {
  for (const uint64_t seed : Seeds(4 * kLayerKinds))
    CHECK(CheckRanges(MakeRangedLayers(seed), seed / kLayerKinds % 2 == 0 ? A2a3() : StagedProfile(), seed,
                      2) == 4);
}

TEST_CASE("a reduction or a product over no elements gives what the reference does") {
  const Graph graph = GraphFrom(R"(size n 0 300 x: f32[3,n,20] turned = Transpose(x, perm=[0,2,1])
      return Reduce(x, kind=mean, axes=[1]), Reduce(x, kind=max, axes=[1,2]), Reduce(turned, kind=min, axes=[0,2]),
        Reduce(x, kind=sum, axes=[0,1]), Add(MatMul(turned, x), f32[20]{...}))");
  CHECK(Must(Compile(graph)).summary().fallbacks.empty());
  for (const Profile* profile : {&HostProfile(), &A2a3()}) {
    Runner runner(Must(Compile(graph, {.profile = profile, .precision = {.mode = PrecisionMode::kOrigin}})),
                  {.check = true});
    for (const int64_t size : {0, 1, 0, 300}) {
      const ops::Tensors inputs = {NoiseOf({DataType::kF32, {3, size, 20}}, 1)};
      CheckTensors(Must(runner.RunAtTheirSizes(inputs)), Must(Evaluate(graph, inputs)), 1e-4);
    }
  }
}

TEST_CASE("the layers with ranges reach the fast forms and the narrow types") {
  std::string forms;
  for (uint64_t seed = 0; seed < 2 * kLayerKinds; ++seed) {
    const RangedCase test = MakeRangedLayers(seed);
    forms += Must(Compile(test.graph, {.precision = test.precision, .keep_graph_text = true}))
                 .summary()
                 .graph_text;
  }
  for (const std::string form :
       {"winograd=", "Stripes(", "Attention(", "joined=", "zero_point=", "f16[", "bits=4"})
    CHECK_MESSAGE(forms.find(form) != std::string::npos, form);
}

}  // namespace
}  // namespace omlite::test
