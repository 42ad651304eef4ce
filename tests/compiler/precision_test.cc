#include <algorithm>
#include <cmath>

#include "omlite/graph/evaluate.h"
#include "omlite/graph/precision/histogram.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"

namespace omlite::test {
namespace {

constexpr const char* kHostAndChip[] = {"host", "a2a3"};

/// What a graph gives in check mode, with no fallback, beside its reference result.
struct Trial {
  Trial(const std::string& text, const std::string& profile, const PrecisionOptions& precision) {
    const Graph graph = GraphFrom(text);
    CompileOptions options{.soc_version = profile, .no_fallback = true};
    options.precision = precision;
    options.keep_graph_text = true;
    Runner runner(Must(Compile(graph, options)), {.check = true});
    summary = runner.summary();
    got = runner.Run(InputsFor(graph)).front();
    wanted = Must(Evaluate(graph, InputsFor(graph))).front();
  }

  /// The size of the difference over that of the reference.
  double error() const {
    const Numbers ours = NumbersOf(got);
    const Numbers theirs = NumbersOf(wanted);
    double difference = 0;
    double size = 0;
    for (size_t i = 0; i < ours.size(); ++i) {
      difference += (ours[i] - theirs[i]) * (ours[i] - theirs[i]);
      size += theirs[i] * theirs[i];
    }
    return std::sqrt(difference / size);
  }
  bool Shows(std::string_view words) const { return summary.graph_text.find(words) != std::string::npos; }

  CompileSummary summary;
  Tensor got;
  Tensor wanted;
};

const PrecisionOptions kOwnTypes{.mode = PrecisionMode::kOrigin};
const std::string kDenseLayers = R"(x: f32[8,72]
  h = Relu(Add(MatMul(x, f32[72,128]{...}), f32[128]{...}))
  return Softmax(Mul(MatMul(h, f32[128,64]{...}), 0.05)))";
const std::string kResidualBlock = R"(x: f32[1,12,12,16]
  a = Pool(Relu(Conv(x, f32[3,3,16,32]{...}, pads_before=[1,1], pads_after=[1,1])), kernel=[2,2], strides=[2,2])
  b = Relu(Conv(a, f32[3,3,1,32]{...}, groups=32, pads_before=[1,1], pads_after=[1,1]))
  return Add(Conv(b, f32[1,1,32,32]{...}), a))";

TEST_CASE("reduced floats halve the weights, and keep the ports' types") {
  for (const char* profile : kHostAndChip) {
    const Trial full(kDenseLayers, profile, kOwnTypes);
    CHECK(full.error() < 1e-5);
    for (const PrecisionMode mode : {PrecisionMode::kAll, PrecisionMode::kMixed, PrecisionMode::kProducts}) {
      for (const DataType half : {DataType::kF16, DataType::kBf16}) {
        const Trial trial(kDenseLayers, profile, {mode, half});
        CAPTURE(trial.summary.graph_text);
        CHECK(trial.got.type() == trial.wanted.type());
        CHECK(trial.error() > 1e-5);
        CHECK(trial.error() < (half == DataType::kF16 ? 3e-3 : 3e-2));
        CHECK(trial.summary.weight_bytes * 100 < full.summary.weight_bytes * 55);
      }
    }
    CHECK(Trial(kResidualBlock, profile, {PrecisionMode::kAll}).error() < 2e-3);
  }
}

TEST_CASE("chips default to f16 after the first product, and host to the model's types") {
  CHECK(!Trial(kDenseLayers, "host", {}).Shows("f16"));
  const Trial chip(kDenseLayers, "a2a3", {});
  CHECK(chip.Shows("f32[72,128]"));
  CHECK(chip.Shows("f16[128,64]"));
}

TEST_CASE("constants that f16 cannot hold keep their formulas in f32") {
  for (const char* profile : kHostAndChip) {
    for (const char* result :
         {"Softmax(Add(MatMul(x, f32[16,16]{...}), Mul(Relu(x), -3e38)))", "Mul(Add(Mul(x, 1e6), x), 1e-6)",
          "Div(Mul(x, 1e-9), Add(Mul(Abs(x), 1e-9), 1e-12))", "Max(Min(x, 3e38), -3e38)"}) {
      CAPTURE(result);
      CHECK(Trial(std::string("x: f32[4,16] return ") + result, profile, {PrecisionMode::kAll}).error() <
            5e-3);
    }
  }
}

TEST_CASE("check mode names the node that overflows f16, and keeping its type mends it") {
  Graph graph;
  const Graph parsed =
      GraphFrom("x: f32[4,16] return Softmax(MatMul(Mul(x, 3000), Mul(f32[16,16]{...}, 3000)))");
  for (size_t index = 0; index < parsed.value_count(); ++index) {
    const ValueInfo& info = parsed.info(static_cast<Value>(index));
    if (info.producer) {
      const Node& node = parsed.node(*info.producer);
      Must(graph.AddNode(node.op, node.inputs, {std::string(node.op.name())}));
    } else if (info.constant) {
      graph.AddConstant(*info.constant);
    } else {
      Must(graph.AddInput(info.name, info.type));
    }
  }
  graph.AddOutput(parsed.outputs()[0]);

  for (const char* profile : kHostAndChip) {
    CompileOptions options{.soc_version = profile};
    options.disabled_passes = {"fold-scales"};
    options.precision.mode = PrecisionMode::kAll;
    Runner runner(Must(Compile(graph, options)), {.check = true});
    std::ranges::fill(Must(runner.session().Input<float>(0)), 1.0F);
    const Status status = runner.session().Run();
    CheckFails(status, "FP16_OVERFLOW");
    CheckFails(status, "MatMul");

    options.precision.keep_dtype = {"MatMul", "Softmax"};
    CheckTensors(Runner(Must(Compile(graph, options)), {.check = true}).Run(InputsFor(graph)),
                 Must(Evaluate(graph, InputsFor(graph))), 1e-3);
    options.precision.keep_dtype = {"Nothing"};
    CheckFails(Compile(graph, options), "no node 'Nothing'");
  }
}

/// Text for `x` rounded to 8 bits.
std::string Fake(const std::string& x, const std::string& scale, const std::string& zero) {
  return "Dequantize(Quantize(" + x + ", " + scale + ", " + zero + "), " + scale + ", " + zero + ")";
}

std::string QuantizedBlock(const std::string& zero, const std::string& weight_zero) {
  const auto conv = [&](const std::string& x, const std::string& shape, const std::string& attributes) {
    return "Conv(" + x + ", " + Fake("f32" + shape + "{...}", "s", weight_zero) + attributes + ")";
  };
  const std::string padded = ", pads_before=[1,1], pads_after=[1,1]";
  return "x: f32[1,12,12,16] s = Add(Abs(Mul(f32[32]{...}, 0.004)), 0.008)\n"
         "a = " +
         Fake("Add(" + conv(Fake("x", "0.01", zero), "[3,3,16,32]", padded) + ", f32[32]{...})", "0.0973",
              zero) +
         "\np = " + Fake("Pool(a, kernel=[2,2], strides=[2,2])", "0.0973", zero) +
         "\nb = " + Fake("Relu(" + conv("p", "[3,3,1,32]", ", groups=32" + padded) + ")", "0.211", zero) +
         "\nc = " + Fake(conv("b", "[1,1,32,32]", ""), "0.7131", zero) + "\nreturn " +
         Fake("Add(c, p)", "0.8273", zero);
}

TEST_CASE("a QDQ graph runs as integer products, for every kind of zero point") {
  for (const char* profile : kHostAndChip) {
    for (const char* zero : {"i8[]{0}", "i8[]{-19}", "u8[]{110}"}) {
      for (const char* weight_zero : {"i8[]{0}", "u8[]{128}", "u8[]{119}"}) {
        const Trial trial(QuantizedBlock(zero, weight_zero), profile, {});
        CAPTURE(trial.summary.graph_text);
        CHECK(trial.error() < 5e-3);
        CHECK(trial.Shows("i8[3,3,16,32]"));
        CHECK(!trial.Shows("f32[3,3,16,32]"));
      }
    }
  }
  const Trial fused(QuantizedBlock("i8[]{-19}", "i8[]{0}"), "host", {});
  CAPTURE(fused.summary.graph_text);
  CHECK(fused.summary.core_tasks == 5);  // Quantize, and the four layers.
}

TEST_CASE("calibration makes int8 of a float graph by each method") {
  for (const char* profile : kHostAndChip) {
    for (const CalibrationMethod method :
         {CalibrationMethod::kMinMax, CalibrationMethod::kPercentile, CalibrationMethod::kEntropy}) {
      const Trial trial(kResidualBlock, profile,
                        {.quantization = Quantization::kInt8,
                         .calibration = std::make_shared<NoiseSamples>(),
                         .method = method});
      CAPTURE(trial.summary.graph_text);
      CHECK(trial.error() < 0.03);
      CHECK(trial.Shows("i8[3,3,16,32]"));
    }
  }
  CompileOptions options;
  options.precision.quantization = Quantization::kInt8;
  CheckFails(Compile(GraphFrom(kResidualBlock), options), "--calibration=DIR");
}

TEST_CASE("percentile and entropy ranges leave out an outlier") {
  std::vector<float> values = {100};
  for (int i = 1; i < 100'000; ++i) values.push_back(-std::log(static_cast<float>(i) / 100'000));
  precision::ValueRange range;
  CHECK(range.Include(values));
  CHECK(range.high == 100);
  precision::Histogram histogram(range);
  histogram.Add(values);
  CHECK(histogram.Percentile(99).high == doctest::Approx(std::log(100.0)).epsilon(0.01));
  CHECK(histogram.Percentile(100).high == 100);
  CHECK(histogram.LeastDivergent().high > 5);
  CHECK(histogram.LeastDivergent().high < 25);
  CHECK(!range.Include(std::vector{NAN}));
}

TEST_CASE("w8 and w4 keep matmul weights small") {
  const std::string layers = "x: f32[3,250] return MatMul(MatMul(x, f32[250,128]{...}), f32[128,96]{...})";
  for (const char* profile : kHostAndChip) {
    const int64_t full = Trial(layers, profile, kOwnTypes).summary.weight_bytes;
    const Trial bytes(layers, profile, {.quantization = Quantization::kWeights8});
    CHECK(bytes.error() < 0.01);
    CHECK(bytes.summary.weight_bytes * 100 < full * 28);
    const Trial nibbles(layers, profile, {.quantization = Quantization::kWeights4});
    CHECK(nibbles.error() < 0.12);
    CHECK(nibbles.summary.weight_bytes * 100 < full * 17);
  }
}

TEST_CASE("4-bit weights unpack exactly, with zero points or an odd size") {
  for (const char* profile : kHostAndChip) {
    for (const std::string type : {"i4", "u4"}) {
      const std::string zeros = "Quantize(f32[4,1,64]{...}, 0.1, " + type + "[]{3})";
      const std::string levels = "Quantize(f32[4,32,64]{...}, 0.1, " + type + "[]{5})";
      const Trial even("x: f32[2,128] return MatMul(x, Reshape(Dequantize(" + levels +
                           ", f32[4,1,64]{...}, " + zeros + "), shape=[128,64]))",
                       profile, kOwnTypes);
      CHECK(even.error() < 1e-5);
      CHECK(even.summary.weight_bytes < 6000);
      const std::string odd = Fake("f32[65,65]{...}", "0.1", type + "[]{2}");
      CHECK(Trial("x: f32[2,65] return MatMul(x, " + odd + ")", profile, kOwnTypes).error() < 1e-5);
    }
  }
}

TEST_CASE("Quantize makes NaN 0 on either engine, alone or after a product") {
  const ops::Tensors inputs = {F32({2, 1}, {std::nan(""), 2})};
  for (const auto& [type, dtype] : {std::pair{"i8", DataType::kI8}, {"u8", DataType::kU8}}) {
    for (const char* source : {"x", "MatMul(x, f32[1,1]{1})"}) {
      const Graph graph =
          GraphFrom(fmt::format("x: f32[2,1]\nreturn Quantize({}, 0.5, {}[]{{3}})", source, type));
      CheckTensor(Must(Evaluate(graph, inputs))[0], Literal(dtype, {2, 1}, {0, 7}));
      CheckCompiled(graph, inputs, {}, 0);
    }
  }
}

}  // namespace
}  // namespace omlite::test
