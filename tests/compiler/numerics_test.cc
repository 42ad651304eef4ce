// Holds optimized graphs to the rules of docs/numerics.md, on seeded graphs and hostile inputs.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "omlite/graph/builder.h"
#include "omlite/graph/evaluate.h"
#include "omlite/graph/text.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/dice.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tests/support/random_graph.h"

namespace omlite::test {
namespace {

using ops::Function;

constexpr float kEndless = std::numeric_limits<float>::infinity();
constexpr float kNotANumber = std::numeric_limits<float>::quiet_NaN();

void OnBothProfiles(const Graph& graph, const std::function<void(Runner&)>& body) {
  for (const Profile* profile : {&HostProfile(), &StagedProfile()}) {
    INFO("on ", std::string(profile->name.data()));
    Runner runner(graph, {.profile = profile, .precision = {.mode = PrecisionMode::kOrigin}});
    body(runner);
  }
}

Tensor Changed(const Tensor& tensor, const std::function<float(int64_t, float)>& change) {
  Tensor result(tensor.type());
  for (int64_t at = 0; at < tensor.type().count(); ++at)
    result.mutable_values<float>()[at] = change(at, tensor.values<float>()[at]);
  return result;
}

bool Uses(const Runner& runner, std::string_view pass) {
  return std::ranges::any_of(runner.summary().rewrites,
                             [&](const auto& rewrite) { return rewrite.pass == pass; });
}

/// Puts each wild value at one place of the first input. The reference tells which outputs do not depend on
/// it: those that are the same as with a NaN there.
void CheckWildValuesStayLocal(const Graph& graph, ops::Tensors inputs, Dice& dice, double tolerance) {
  const int64_t place = dice.Below(inputs[0].type().count());
  std::vector<std::pair<ops::Tensors, ops::Tensors>> runs;
  for (const float wild :
       {kNotANumber, dice.OneIn(2) ? kEndless : -kEndless, dice.Among<float>({1e4F, -1e7F, 1e30F})}) {
    inputs[0] = Changed(inputs[0], [&](int64_t at, float x) { return at == place ? wild : x; });
    runs.emplace_back(inputs, Must(Evaluate(graph, inputs)));
  }
  OnBothProfiles(graph, [&](Runner& runner) {
    for (const auto& [given, wanted] : runs) {
      INFO("with ", given[0].values<float>()[place], " at ", place);
      const ops::Tensors got = runner.Run(given);
      for (size_t output = 0; output < got.size(); ++output) {
        const auto is_apart = [&](int64_t at) {
          const float x = wanted[output].values<float>()[at];
          return std::isfinite(x) && x == runs[0].second[output].values<float>()[at];
        };
        const auto only_apart = [&](int64_t at, float x) { return is_apart(at) ? x : 0; };
        CheckTensor(Changed(got[output], only_apart), Changed(wanted[output], only_apart), tolerance);
      }
    }
  });
}

TEST_CASE("numerics: in random graphs, a wild value reaches only the outputs that depend on it") {
  for (const uint64_t seed : Seeds(100)) {
    const RandomCase random = MakeRandomCase(seed + 5000);
    INFO("seed ", seed, ":\n", Print(random.graph, {.comments = true}));
    Dice dice(seed);
    CheckWildValuesStayLocal(random.graph, random.inputs, dice, 1e-3);
  }
}

/// A convolution that is large enough for Winograd's method, or has groups narrow enough to be joined. A
/// product with the identity follows, so that no rule protects it as an output.
struct WideLayer {
  explicit WideLayer(Dice& dice, bool grouped) {
    const int64_t groups = grouped ? dice.Among<int64_t>({4, 6, 8}) : 1;
    const int64_t in = grouped ? groups * (1 + dice.Below(3)) : 32 + dice.Below(3);
    const int64_t out = grouped ? groups * (2 + dice.Below(3)) : 32;
    const int64_t pad = dice.Below(3);
    const Shape shape = {1, 13 + dice.Below(4), 13 + dice.Below(4), in};
    input = NoiseOf({DataType::kF32, shape}, dice.Below(1000));
    bias = NoiseOf({DataType::kF32, {out}}, 3);
    const Tensor weights = Changed(NoiseOf({DataType::kF32, {3, 3, in / groups, out}}, 2),
                                   [](int64_t, float x) { return x / 4; });
    const Tensor identity = Changed(Tensor({DataType::kF32, {out, out}}),
                                    [&](int64_t at, float) { return at % (out + 1) == 0 ? 1.0F : 0.0F; });
    GraphBuilder g;
    const Symbol y = g.Conv(g.Input("x", input.type()), g.Constant(weights),
                            {.pads_before = {pad, pad}, .pads_after = {pad, pad}}, groups) +
                     g.Constant(bias);
    // Joined groups differ within a pixel, which a product would mix again.
    g.Output("y", grouped ? y : g.MatMul(y, g.Constant(identity)));
    graph = Must(g.Finish());
  }

  Graph graph;
  Tensor input;
  Tensor bias;
};

TEST_CASE("numerics: the faster convolutions keep wild values local, and give the bias on zeros") {
  for (const uint64_t seed : Seeds(6)) {
    CAPTURE(seed);
    Dice dice(seed);
    const bool grouped = seed % 2 == 0;
    const WideLayer layer(dice, grouped);
    Runner runner(layer.graph, {});
    REQUIRE(Uses(runner, grouped ? "merge-groups" : "winograd"));
    CheckTensors(runner.Run({layer.input}), Must(Evaluate(layer.graph, {layer.input})), 1e-4);
    CheckWildValuesStayLocal(layer.graph, {layer.input}, dice, 1e-4);

    const Shape& shape = layer.input.shape();
    const int64_t top = dice.Below(shape[1] - 3);
    const int64_t left = dice.Below(shape[2] - 3);
    const int64_t side = 3 + dice.Below(9);
    const Tensor with_hole = Changed(layer.input, [&](int64_t at, float x) {
      const int64_t down = (at / shape[3] / shape[2]) - top;
      const int64_t across = (at / shape[3] % shape[2]) - left;
      return std::min(down, across) >= 0 && std::max(down, across) < side ? 0 : x;
    });
    const Tensor wanted = Must(Evaluate(layer.graph, {with_hole}))[0];
    const auto on_zeros = [&](int64_t at, float x) {
      return wanted.values<float>()[at] == layer.bias.values<float>()[at % layer.bias.type().count()] ? x : 0;
    };
    REQUIRE(Changed(wanted, on_zeros) != Tensor(wanted.type()));
    CheckTensor(Changed(runner.Run({with_hole})[0], on_zeros), Changed(wanted, on_zeros));
  }
}

/// Elementwise arithmetic among views, perhaps after a product of whole numbers, whose sums are exact in any
/// order.
class Arithmetic {
 public:
  explicit Arithmetic(uint64_t seed) : dice_(seed) {
    Symbol x = g_.Input("x", {DataType::kF32, {kSide, kSide}});
    y_ = g_.Input("y", {DataType::kF32, {kSide, kSide}});
    const bool after_product = dice_.OneIn(3);
    if (after_product) {
      // The first step keeps a sum from being regrouped with the product's own.
      x = g_.MatMul(x, g_.Constant(Drawn({kSide, kSide}, {0, 0, 1, 2, -1})));
      x = dice_.OneIn(2) ? x * Constant() : x / Constant();
    }
    for (int64_t steps = 1 + dice_.Below(6); steps > 0; --steps) x = dice_.OneIn(4) ? Moved(x) : Step(x);
    const int64_t way = dice_.Below(9);
    g_.Output("result", Seen(x, way));
    const std::vector<float> multiples = {0, 41, 82, -123, 255, 3, 21, 7 * 41, 1, 47};
    std::vector<float> wild = {kNotANumber, kEndless, -kEndless, -0.0F, 3e38F, 0.1F, 0.7F, 127.5F, -1e7F};
    // On the way from a product straight to an output, no rule keeps subnormal numbers.
    if (!after_product || way > 0) wild.insert(wild.end(), {1e-40F, -3e-39F, 1e-20F});
    wild.insert(wild.end(), multiples.begin(), multiples.end());
    inputs = {Drawn({kSide, kSide}, after_product ? multiples : wild), Drawn({kSide, kSide}, wild)};
    graph = Must(g_.Finish());
  }

  Graph graph;
  ops::Tensors inputs;
  double tolerance = 0;

 private:
  static constexpr int64_t kSide = 11;

  Tensor Drawn(const Shape& shape, const std::vector<float>& choices) {
    return Changed(Tensor({DataType::kF32, shape}), [&](int64_t, float) { return dice_.Among(choices); });
  }
  Symbol Constant() {
    return g_.Constant(
        Drawn(dice_.OneIn(2) ? Shape{} : Shape{kSide}, {41, 127.5F, 3, 0.1F, -7, 47, 1e-40F, 255, 0.25F}));
  }

  Symbol Step(Symbol x) {
    if (dice_.OneIn(8)) return g_.Apply(Function::kSqrt, {x});
    if (dice_.OneIn(12)) return g_.Apply(Function::kPow, {x, g_.Constant({}, {2})});
    const Symbol other = dice_.OneIn(4) ? y_ : Constant();
    const auto function =
        dice_.Among<Function>({Function::kAdd, Function::kAdd, Function::kSub, Function::kMul, Function::kMul,
                               Function::kDiv, Function::kDiv, Function::kMax});
    return dice_.OneIn(4) ? g_.Apply(function, {other, x}) : g_.Apply(function, {x, other});
  }

  Symbol Moved(Symbol x) {
    if (dice_.OneIn(3)) return g_.Transpose(x, {1, 0});
    if (dice_.OneIn(2)) return g_.Slice(g_.Concat({y_, x}, 1), 1, 8, kSide);
    return g_.Gather(x, g_.Constant(I64({kSide}, {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 10})));
  }

  /// Where the last bit, or a subnormal number, shows. Most of these then go on to work that is continuous.
  Symbol Seen(Symbol x, int64_t way) {
    const auto as_float = [&](Symbol truth) { return g_.Cast(truth, DataType::kF32); };
    if (way == 0) return x;
    if (way == 1) return g_.Cast(x, DataType::kI32);
    tolerance = 1e-6;
    if (way == 2) return g_.Apply(Function::kLog, {x});
    if (way == 3) return g_.Tanh(g_.Apply(Function::kFMod, {x, g_.Constant({}, {1})}));
    if (way == 4) return g_.Tanh(as_float(g_.Apply(Function::kLess, {g_.Constant({}, {0}), x})));
    const Symbol whole =
        g_.Apply(dice_.Among<Function>({Function::kFloor, Function::kCeil, Function::kRound}), {x});
    return way == 5 ? g_.Tanh(as_float(g_.Apply(Function::kEqual, {x, whole})))
                    : g_.Apply(Function::kSin, {whole});
  }

  Dice dice_;
  GraphBuilder g_;
  Symbol y_;
};

TEST_CASE("numerics: a subnormal number after a product is kept for a large factor and a cast") {
  GraphBuilder g;
  const Symbol x = g.Input("x", {DataType::kF32, {2, 2}});
  const Symbol y = g.Input("y", {DataType::kF32, {2, 2}});
  const Symbol tiny = g.MatMul(x, g.Constant({2, 2}, {1, 2, 0, 1})) * g.Constant({}, {0x1p-127F});
  const Symbol tinier =
      g.MatMul(y, g.Constant({2, 2}, {0x1p-125F, 0, 0, 0x1p-125F})) * g.Constant({}, {0.25F});
  const Symbol large = g.Input("large", {DataType::kF32, {2, 2}});
  g.Output("first", g.Cast(tiny * large, DataType::kI32));
  g.Output("second", g.Cast(tinier * large, DataType::kI32));
  const Graph graph = Must(g.Finish());
  const Tensor ones = Changed(Tensor({DataType::kF32, {2, 2}}), [](int64_t, float) { return 1.0F; });
  const Tensor factors = Changed(ones, [](int64_t, float) { return 0x1p127F; });
  OnBothProfiles(graph, [&](Runner& runner) {
    CheckTensors(
        runner.Run({ones, ones, factors}),
        {Literal(DataType::kI32, {2, 2}, {1, 3, 1, 3}), Literal(DataType::kI32, {2, 2}, {1, 1, 1, 1})}, 0);
  });
}

TEST_CASE("numerics: arithmetic rounds as written and keeps subnormals, wherever that could be seen") {
  for (const uint64_t seed : Seeds(300)) {
    const Arithmetic random(seed);
    INFO("seed ", seed, ":\n", Print(random.graph, {.max_elements = 11}));
    const ops::Tensors wanted = Must(Evaluate(random.graph, random.inputs));
    OnBothProfiles(random.graph, [&](Runner& runner) {
      CheckTensors(runner.Run(random.inputs), wanted, random.tolerance);
    });
  }
}

TEST_CASE("numerics: functions are right at the edges of f32") {
  const ops::Tensors x = {F32({10}, {-kEndless, -0.0, 0, 1e-40, -95, -90, 4, 88.5, kEndless, kNotANumber})};
  for (const char* formula :
       {"Div(1, Pow(x, 0.5))", "Pow(x, 0.5)", "Log(x)", "Log(Exp(x))", "Log(Sigmoid(x))",
        "Log(Softmax(Slice(x, starts=[5], sizes=[2], steps=[1])))"}) {
    CAPTURE(std::string(formula));
    const Graph graph = GraphFrom(fmt::format("x: f32[10] return {}", formula));
    OnBothProfiles(graph,
                   [&](Runner& runner) { CheckTensors(runner.Run(x), Must(Evaluate(graph, x)), 1e-4); });
  }
}

TEST_CASE("numerics: a worker thread keeps subnormals after a product") {
  const Graph graph = GraphFrom("x: f32[256,256] y: f32[512,512] return MatMul(x, x), Log(Add(y, 1e-40))");
  const ops::Tensors inputs = {NoiseOf({DataType::kF32, {256, 256}}, 1),
                               Tensor({DataType::kF32, {512, 512}})};
  Runner runner(Must(Compile(graph, {})), {.threads = 2});
  const Tensor wanted = Changed(inputs[1], [](int64_t, float) { return std::log(1e-40F); });
  for (int run = 0; run < 5; ++run) CheckTensor(runner.Run(inputs)[1], wanted, 1e-6);
}

TEST_CASE("numerics: long sums do not drift") {
  constexpr int64_t kCount = int64_t{3} << 19;
  const auto check = [](const Shape& shape, const std::function<Symbol(GraphBuilder&, Symbol)>& sum,
                        double terms, double tolerance = 3e-6) {
    GraphBuilder g;
    g.Output("y", sum(g, g.Input("x", {DataType::kF32, shape})));
    const Tensor tenths = Changed(Tensor({DataType::kF32, shape}), [](int64_t, float) { return 0.1F; });
    OnBothProfiles(Must(g.Finish()), [&](Runner& runner) {
      const Tensor got = runner.Run({tenths})[0];
      CheckTensor(got, Changed(got, [&](int64_t, float) { return static_cast<float>(terms * 0.1F); }),
                  tolerance);
    });
  };
  for (const uint64_t seed : Seeds(1)) {
    const int64_t kept = Dice(seed).Among<int64_t>({3, 32, 128});
    const int64_t terms = kCount / kept;
    CAPTURE(kept);
    check(
        {terms, kept}, [](GraphBuilder& g, Symbol x) { return g.Reduce(ops::Reduce::Kind::kSum, x, {0}); },
        static_cast<double>(terms));
  }
  check({kCount}, [](GraphBuilder& g, Symbol x) { return g.Reduce(ops::Reduce::Kind::kMean, x, {0}); }, 1);
  check(
      {1, 200, 300, 2},
      [](GraphBuilder& g, Symbol x) { return g.Apply(ops::Pool{ops::Pool::Kind::kSum, {200, 300}}, {x}); },
      60000, 5e-6);
  check(
      {1, kCount}, [](GraphBuilder& g, Symbol x) { return g.MatMul(x, g.Reshape(x * 0 + 1, {kCount, 1})); },
      kCount, 5e-5);
}

TEST_CASE("numerics: a norm that is spelled out in 16 bits has its statistics in f32") {
  constexpr std::array kNorms = {
      "Div(x, Sqrt(Add(Reduce(Pow(x, {0}[]{{2}}), kind=mean, axes=[1]), {0}[]{{0.0009765625}})))",
      "Mul(x, Reciprocal(Sqrt(Reshape(Reduce(Reshape(Mul(x, x), shape=[3,2,32]), axes=[1,2]), "
      "shape=[3,1]))))",
      "Div(x, Div(Reduce(Abs(x), axes=[1]), {0}[]{{64}}))"};
  for (const uint64_t seed : Seeds(9)) {
    const char* norm = kNorms[seed % kNorms.size()];
    INFO("seed ", seed, ": ", std::string(norm));
    const auto graph_in = [&](const char* type) {
      return GraphFrom(fmt::format("x: {}[3,64] return {}", type, fmt::format(fmt::runtime(norm), type)));
    };
    const Tensor noise = NoiseOf({DataType::kF32, {3, 64}}, static_cast<int64_t>(seed));
    const Numbers values = NumbersOf(Changed(noise, [](int64_t at, float x) {
      return x * (at < 64 ? 4000.0F : at == 70 ? 900 : 4);
    }));
    const Tensor halves = Literal(DataType::kF16, {3, 64}, values);
    const Tensor wanted = Must(Evaluate(graph_in("f32"), {F32({3, 64}, NumbersOf(halves))}))[0];
    OnBothProfiles(graph_in("f16"), [&](Runner& runner) {
      CheckTensor(F32({3, 64}, NumbersOf(runner.Run({halves})[0])), wanted, 2e-3);
    });
  }
}

TEST_CASE("numerics: Resize picks the pixel that whole numbers give") {
  for (const uint64_t seed : Seeds(40)) {
    Dice dice(seed);
    const int64_t in = 2 * (1 + dice.Below(30));
    const int64_t out = 1 + dice.Below(90);
    const bool ties_up = dice.OneIn(2);
    INFO(in, " to ", out);
    const std::string model = fmt::format(
        "g (float[1,1,{0}] x) => (float[1,1,{1}] y) {{ s = Constant<value = int64[3] {{1,1,{1}}}>() "
        "y = Resize<nearest_mode = \"round_prefer_{2}\">(x, , , s) }}",
        in, out, ties_up ? "ceil" : "floor");
    Numbers wanted;
    // The position is ((2 i + 1) in - out) / (2 out).
    for (int64_t i = 0; i < out; ++i) {
      const int64_t pixel = ((((2 * i) + 1) * in) - (ties_up ? 0 : 1)) / (2 * out);
      wanted.push_back(static_cast<double>(pixel));
    }
    CheckTensor(Must(RunOnnx(OnnxFile(13, model), {Counting({1, 1, in})}))[0], F32({1, 1, out}, wanted));
  }
}

}  // namespace
}  // namespace omlite::test
