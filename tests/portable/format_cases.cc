// Small models that between them use all of the file format. A release copies them into tests/compatibility/.

#include <fmt/core.h>

#include <algorithm>

#include "omlite/backend/isa/assembler.h"
#include "omlite/backend/isa/table.h"
#include "omlite/backend/profiles/profile_file.h"
#include "omlite/graph/evaluate.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/portable/case_files.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tests/support/ranged_graphs.h"

namespace omlite::test {
namespace {

using enum DataType;

/// A model that was put together by hand, with runs that share a session.
void WriteImage(const std::string& name, const om::Image& image, const std::vector<ops::Tensors>& runs) {
  const std::filesystem::path folder = EmptySet("format/" + name);
  const Model model = Must(Load(image));
  Session session = Must(Session::Create(model));
  for (size_t run = 0; run < runs.size(); ++run) {
    for (size_t i = 0; i < runs[run].size(); ++i)
      std::ranges::copy(runs[run][i].bytes(), Must(session.InputBytes(i)).begin());
    Must(session.Run());
    ops::Tensors outputs;
    for (size_t i = 0; i < model.outputs().size(); ++i) {
      const std::span<const std::byte> bytes = Must(session.OutputBytes(i));
      std::ranges::copy(bytes,
                        outputs.emplace_back(TensorType{kU8, {std::ssize(bytes)}}).mutable_bytes().begin());
    }
    WriteRun(runs.size() == 1 ? folder : folder / fmt::format("run_{}", run), runs[run], outputs);
  }
  Must(om::WriteFile(image, folder / "model.om"));
}

/// Builds a program that appends the result of each instruction to its output, as f32.
struct InstructionList {
  /// `operands` follow the result. A, B and C stand for f32 tiles, P for a positive one, I for an i32 one
  /// with values from 0 to 8, and M for a mask. All have 2 rows of 9.
  void Add(std::string_view name, std::string_view operands, std::string_view type = "f32", int rows = 2,
           int cols = 9) {
    constexpr std::string_view kLetters = "ABCPIM";
    constexpr std::array kTiles = {"gm1:f32",     "gm1@72:f32",  "gm1@144:f32",
                                   "ub@8192:f32", "ub@8320:i32", "ub@8448:bool"};
    text += fmt::format("{} ub:{}[{},{}], ", name, type, rows, cols);
    for (const char letter : operands) {
      const size_t tile = kLetters.find(letter);
      text += tile == std::string_view::npos ? std::string(1, letter) : fmt::format("{}[2,9]", kTiles[tile]);
    }
    text += fmt::format("\n{4} gm0@{0}:f32[{2},{3}], ub:{1}[{2},{3}]\n", 4 * count, type, rows, cols,
                        type == "f32" ? "tstore" : "tcvt");
    count += int64_t{rows} * cols;
  }

  int64_t count = 0;
  std::string text = R"(.local ub=12288
      tclamp ub@8192:f32[2,9], gm1@216:f32[2,9], low=0.25
      tci ub@8320:i32[2,9], first=8, col_step=-1
      ttri ub@8448:bool[2,9], diagonal=3
      %1 = load ub@8324:i32[1,1]
      %2 = less %1, 5
      if %2
      else
        %3 = mod %1, 4
        %3 = sub %3, 1
        %3 = div %3, 2
      end_if
      )";
};

void AddElementwiseInstructions(InstructionList& list) {
  for (const char* name : {"tabs", "tneg", "trelu", "texp", "terf", "ttanh", "tsigmoid", "tgelu", "tsilu",
                           "trowsoftmax", "tsort"})
    list.Add(name, "A");
  for (const char* name : {"tlog", "tsqrt", "trecip", "trsqrt"}) list.Add(name, "P");
  for (const char* name :
       {"tadd", "tsub", "tmul", "tdiv", "tmin", "tmax", "tprelu", "trem", "tfmod", "texpdif"})
    list.Add(name, "A, P");
  for (const char* name : {"taddc", "tsubc", "taxpy", "tfma"}) list.Add(name, "A, B, C");
  for (const char* name : {"tand", "tor", "txor", "tshl", "tshr"}) list.Add(name, "I, i32(1)[2,9]", "i32");
  for (const char* test : {"eq", "lt", "le"})
    list.Add("tcmp", fmt::format("P, f32(0.25)[2,9], test={}", test), "bool");
  for (const char* mode : {"rint", "round", "floor", "ceil", "trunc"})
    list.Add("tcvt_round", fmt::format("A, mode={}", mode), "i8");
  for (const char* half : {"f16", "bf16"}) list.Add("tcvt", "A", half);
  list.Add("tpow", "P, A");
  list.Add("tnot", "I", "i32");
  list.Add("tsel", "M, A, B");
  list.Add("tquant", "A, P, f32(3)[2,9]", "u8");
  list.Add("tdequant", "I, P, A");
  list.Add("taffine", "I, A, B, b=C, b_scale=2, zero=1, low=-5, high=4", "i8");
}

void AddOtherInstructions(InstructionList& list) {
  for (const std::string kind : {"sum", "max", "min", "prod", "argmax", "argmin"}) {
    const char* type = kind.starts_with("arg") ? "i32" : "f32";
    list.Add("trow" + kind, "A", type, 2, 1);
    list.Add("tcol" + kind, "A", type, 1, 9);
  }
  list.Add("trowlayernorm", "A, gm1@400:f32[1,9], gm1@500:f32[1,9], epsilon=0.001");
  list.Add("tgather", "A, I");
  list.Add("tscatter", "A, I");
  list.Add("targsort", "A, descending=1", "i32");
  list.Add("tci", "first=%3, row_step=-2", "i32");
  list.Add("mgather", "gm1:f32[9,9], ub@8320:i32[2,1]");
  const std::string window = "in_width=4, out_width=2, kernel_h=3, kernel_w=2, stride_w=2, pad_top=1";
  for (const char* name : {"twindowmax", "twindowsum"}) list.Add(name, "gm1:f32[12,9], " + window, "f32", 4);
  list.Add("twindowmul", "gm1:f32[12,9], gm1@40:f32[6,9], bias=gm1:f32[1,9], low=-1, " + window, "f32", 4);
  for (const int size : {2, 4}) {
    const int points = (size + 2) * (size + 2);
    list.Add("twinograd_in",
             fmt::format("gm1:f32[16,2], size={}, in_width=4, tiles_wide=1, pad_top=1, pad_left=1", size),
             "f32", points, 2);
    list.Add("twinograd_out",
             fmt::format("gm1:f32[{},2], size={}, out_width={}, low=-9, high=9", points, size, size), "f32",
             size * size, 2);
  }
  list.text += "mscatter gm0:f32[9,9], ub@8192:f32[2,9], ub@8320:i32[2,1]\n";
}

void WriteInstructions(const std::string& name, const InstructionList& list) {
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const om::CpuTensor x = AddInput(plan, "x", {kF32, {144}});
  const om::CpuTensor y = AddOutput(plan, "y", {kF32, {list.count}});
  plan.tasks.push_back(
      {om::CoreTask{image.programs.Add(Must(isa::Assemble(list.text))), 1, {y.buffer, x.buffer}}, "All"});
  WriteImage(name, image, {{NoiseOf(x.type, 1)}});
}

TEST_CASE("format: instructions that the compiler seldom emits") {
  InstructionList list;
  list.Add("tmov", "gm1:f32[9,9]", "f32", 9);  // mscatter's table
  AddElementwiseInstructions(list);
  AddOtherInstructions(list);
  WriteInstructions("instructions", list);
}

TEST_CASE("format: the guarded convolutions' instructions") {
  InstructionList list;
  list.Add("tnonfinite", "A", "i32", 1, 1);
  list.Add("twinograd_risk",
           "gm1:f32[16,2], size=2, in_width=4, out_width=6, pad_top=1, pad_left=1, out_height=4", "i32", 1,
           1);
  list.Add("tmatmul_winograd", "gm1:f32[16,1], gm1:f32[9,5]panels{16,144}, size=2", "f32", 16, 5);
  WriteInstructions("guarded_convolutions", list);
}

TEST_CASE("format: more functions, and whole numbers") {
  InstructionList list;
  for (const char* name : {"texpm1", "tsoftplus", "tsin", "tcos", "ttan", "tasin", "tacos", "tatan", "tsinh",
                           "tcosh", "tasinh", "tatanh", "trowlogsoftmax"})
    list.Add(name, "A");
  list.Add("tacosh", "f32(2.5)[2,9]");
  for (const char* operation : isa::WordsOf(isa::ArgumentKind::kOperation))
    list.Add("twhole", fmt::format("I, i32(-3)[2,9], op={}", operation), "i32");
  list.Add("twhole_cmp", "I, i32(4)[2,9], test=lt", "bool");
  list.Add("twhole_sel", "M, I, i32(-7)[2,9]", "i32");
  list.Add("tcast", "I", "i64");
  WriteInstructions("more_functions", list);
}

TEST_CASE("format: each elementwise function of the AI CPU") {
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const ops::Tensors inputs = {F32({4}, {0.75, -0.5, 1.5, 0.25}), F32({4}, {0.5, 2, 1.5, 3}),
                               Literal(kI8, {4}, {5, -7, 3, 1}), Literal(kI8, {4}, {1, 2, 0, 3}),
                               Literal(kBool, {4}, {1, 0, 0, 1})};
  std::vector<om::CpuTensor> ports;
  for (const Tensor& input : inputs)
    ports.push_back(AddInput(plan, fmt::format("x{}", ports.size()), input.type()));
  // Each function gets the first of these lists of inputs that it takes.
  const Ints choices[] = {{0, 1, 3}, {2, 3, 3}, {4, 0, 1}, {2, 1, 3}};
  om::CpuTask join{aicpu::KernelId::kConcat, {}, {}, {0}};
  for (int number = 0; const auto function = aicpu::FunctionFromNumber(number); ++number) {
    for (const Ints& choice : choices) {
      std::vector<om::CpuTensor> operands;
      std::vector<DataType> types;
      for (const int64_t port : std::span(choice).first(aicpu::Arity(*function)))
        types.push_back(operands.emplace_back(ports[port]).type.dtype);
      const Result<DataType> type = aicpu::ResultType(*function, types, kI32);
      if (!type) continue;
      const om::CpuTensor result = AddTemporary(plan, {*type, {4}});
      plan.tasks.push_back(CpuMap(*function, result, operands));
      plan.tasks.push_back(CpuMap(aicpu::Function::kCast,
                                  join.inputs.emplace_back(AddTemporary(plan, {kF32, {4}})), {result}));
      break;
    }
  }
  join.inputs.push_back(AddTemporary(plan, {kF32, {4}}));  // The compiler has the AI Core do all gathering.
  plan.tasks.push_back({om::CpuTask{aicpu::KernelId::kGather,
                                    {ports[0], AddWeights(image, I64({4}, {3, -4, 1, 1}))},
                                    {join.inputs.back()},
                                    {0}},
                        "Gather"});
  join.outputs = {AddOutput(plan, "y", {kF32, {4 * std::ssize(join.inputs)}})};
  plan.tasks.push_back({join, "Concat"});
  WriteImage("functions", image, {inputs});
}

TEST_CASE("format: branches, loops, state and a result sized by data") {
  const Tensor x = NoiseOf({kF32, {2, 4}}, 1);
  om::Image image = EverythingImage();
  image.plans[0].allocations.clear();  // check mode would go by their lifetimes, which are not filled in
  WriteImage("control", image,
             {{x, Literal(kBool, {}, {1}), I64({1}, {3})}, {x, Literal(kBool, {}, {0}), I64({1}, {5})}});
}

TEST_CASE("format: open sizes, guards and a size from data") {
  const Graph graph = GraphFrom(kRangedGraph);
  std::vector<ops::Tensors> runs;
  for (const auto& [n, m, count] : {std::tuple{19, 7, 3.0}, {1, 0, 0.0}})
    runs.push_back({NoiseOf({kF32, {n, 8}}, 1), NoiseOf({kF32, {m, 8}}, 2), I64({}, {count})});
  for (const std::string profile : {"host", "a2a3"}) {
    const CompiledModel compiled =
        Must(Compile(graph, {.soc_version = profile, .precision = {.mode = PrecisionMode::kOrigin}}));
    const std::vector<ops::Tensors> results =
        WriteShapedCase(EmptySet("format/ranges-" + profile), compiled, runs);
    for (size_t run = 0; run < runs.size(); ++run)
      CheckTensors(results[run], Must(Evaluate(graph, runs[run])), 1e-5);
  }
}

TEST_CASE("format: a state of open size, and random numbers") {
  WriteShapedCase(EmptySet("format/ranged_state"),
                  Must(Compile(GraphFrom(kRangedStateGraph), {.states = {{"total", "previous"}}})),
                  {{Counting({3})}, {Counting({3})}, {Counting({5})}});
  const ops::Tensors inputs = {Counting({5}), I64({}, {3})};
  WriteShapedCase(EmptySet("format/random"), Must(Compile(GraphFrom(kDrawingGraph))), {inputs, inputs});
}

TEST_CASE("format: a state that grows") {
  std::vector<ops::Tensors> runs;
  for (const int64_t count : {4, 1, 2})
    runs.push_back({NoiseOf({kF32, {2, count, 3}}, count), I64({1}, {1})});
  WriteShapedCase(EmptySet("format/growing_state"),
                  Must(Compile(GraphFrom(kGrowingGraph), {.states = {{"present", "past"}}})), runs);
}

TEST_CASE("format: weights in blocks") {
  const Graph graph = GraphFrom(R"(
      size n 1 9
      x: f32[n,64]
      bytes = Dequantize(Quantize(f32[64,70]{...}, 0.01, i8[]{0}), Mul(f32[70]{...}, 0.01), i8[]{0})
      levels = Quantize(f32[2,32,70]{...}, 0.15, u4[]{8})
      nibbles = Reshape(Dequantize(levels, Mul(f32[2,1,70]{...}, 0.05), Quantize(f32[2,1,70]{...}, 0.3, u4[]{8})), shape=[64,70])
      return MatMul(x, bytes), MatMul(x, nibbles), MatMul(Neg(x), nibbles, may_round=true))");
  const std::vector<ops::Tensors> runs = {{NoiseOf({kF32, {1, 64}}, 1)}, {NoiseOf({kF32, {9, 64}}, 2)}};
  const std::vector<ops::Tensors> results =
      WriteShapedCase(EmptySet("format/blocks"), Must(Compile(graph)), runs);
  for (size_t run = 0; run < runs.size(); ++run)
    CheckTensors(results[run], Must(Evaluate(graph, runs[run])), kRoundingTolerance);
}

/// Checks the outputs against the unoptimized graph, in f32, before they become the standard.
void WriteOnnxCase(const std::string& name, const std::vector<std::byte>& file, const CompileOptions& options,
                   double error, double tolerance) {
  INFO(name);
  const Graph graph = Must(ImportOnnxBytes(file, options.onnx));
  const ops::Tensors inputs = InputsFor(graph);
  CheckTensors(WriteCase(EmptySet("format/" + name), Must(Compile(file, options)), inputs, tolerance),
               Must(Evaluate(graph, inputs)), error);
}

TEST_CASE("format: the AI CPU's other kernels") {
  const std::vector<std::byte> file = OnnxFile(17, R"(
      g (double[1,2,4,4] x, double[2,2,3,3] w, float[1,6,4] boxes, float[1,1,6] scores, int64[6] n) =>
          (double[] y, int64[] where, int64[] order, float[] sampled, float[] pooled, float[] volume, int64[] kept,
           int64[] distinct, int64[] found)
      <int64 one = {1}, int64[1] two = {2}, int64[2] square = {4,4}, int64[4] grid_shape = {1,3,4,2},
       float[1,5] region = {0,0,0,2,3}, double[4] gain = {1,2,3,4}, int64[2] flat = {-1,2}>
      {
        c = Conv<pads = [1,1,1,1]>(x, w)
        m = MatMul(c, x)
        l = LayerNormalization(m, gain)
        s = Softmax(l)
        t = CumSum(s, one)
        top, order = TopK(t, two)
        picked = GatherElements<axis = 3>(m, order)
        put = ScatterElements<axis = 3>(l, order, picked)
        most, where = MaxPool<kernel_shape = [2,2]>(put)
        mean = AveragePool<kernel_shape = [2,2]>(most)
        rows = Gather<axis = 2>(mean, n)
        y = ReduceSumSquare<axes = [3]>(rows)
        image = Cast<to = 1>(x)
        grid = Reshape(boxes, grid_shape)
        sampled = GridSample(image, grid)
        pooled = MaxRoiPool<pooled_shape = [2,2]>(image, region)
        volume = Det(image)
        kept = NonMaxSuppression(boxes, scores, two)
        distinct = Unique(n)
        places = NonZero(n)
        twice = Concat<axis = 1>(places, places)
        found = Reshape(twice, flat)
      })");
  WriteOnnxCase("kernels", file, {}, 1e-4, 0);
}

TEST_CASE("format: a Resize whose region the run gives") {
  const std::vector<std::byte> file = OnnxFile(17, R"(
      g (float[1,1,5,6] x, float[4] shift) => (float[1,1,3,4] y)
      <int64[4] sizes = {1,1,3,4}, float[8] whole = {0,0,0.2,0.2,1,1,0.8,0.8}, float[8] spread = {0,0,0.1,0.1,0,0,0.1,0.1}>
      {
        twice = Concat<axis = 0>(shift, shift)
        moved = Mul(twice, spread)
        roi = Add(whole, moved)
        y = Resize<mode = "linear", coordinate_transformation_mode = "tf_crop_and_resize">(x, roi, , sizes)
      })");
  WriteOnnxCase("resize", file, {}, 1e-4, 0);
}

TEST_CASE("format: a product of run-time bytes") {
  WriteOnnxCase(
      "bytes",
      OnnxFile(17, "g (uint8[9,70] a, int8[70,21] b) => (int32[9,21] y) { y = MatMulInteger(a, b) }"), {}, 0,
      0);
}

TEST_CASE("format: trees, and the probabilities of a support vector machine") {
  const std::vector<std::byte> file = OnnxFile(R"(<ir_version: 8, opset_import: ["" : 17, "ai.onnx.ml" : 3]>
      g (float[19,2] x) => (float[19,1] y, float[19,3] chances) {
        y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1, nodes_treeids = [0,0,0,0,0], nodes_nodeids = [0,1,2,3,4],
            nodes_featureids = [0,0,1,0,0], nodes_values = [0.1,0.0,-0.2,0.0,0.0],
            nodes_modes = ["BRANCH_LEQ","LEAF","BRANCH_GT","LEAF","LEAF"], nodes_truenodeids = [1,0,3,0,0],
            nodes_falsenodeids = [2,0,4,0,0], target_treeids = [0,0,0], target_nodeids = [1,3,4],
            target_ids = [0,0,0], target_weights = [1.0,2.0,4.0]>(x)
        label, chances = ai.onnx.ml.SVMClassifier<classlabels_ints = [0,1,2], vectors_per_class = [1,1,1],
            support_vectors = [1.0,0.0,0.0,1.0,-1.0,-1.0], coefficients = [1.0,-1.0,-0.5,0.5,0.7,-0.7],
            rho = [0.1,0.2,-0.1], prob_a = [-1.0,-2.0,-1.5], prob_b = [0.0,0.1,-0.1]>(x)
      })");
  WriteOnnxCase("classical", file, {}, 1e-4, 0);
}

std::vector<std::byte> SmallNetwork() {
  return OnnxFile(17, R"(
      g (float[N,3,8,8] image, float[8,3,3,3] w1, float[8,1,3,3] w2, float[16,8,1,1] w3, float[16,6] w4, float[8] bias) =>
          (float[N,6] scores)
      <float eighth = {0.125}>
      {
        a = Conv<pads = [1,1,1,1]>(image, w1, bias)
        b = Relu(a)
        c = Conv<group = 8, strides = [2,2]>(b, w2)
        d = Tanh(c)
        e = Conv(d, w3)
        f = MaxPool<kernel_shape = [3,3]>(e)
        row = Flatten(f)
        logits = MatMul(row, w4)
        mild = Mul(logits, eighth)
        scores = Softmax(mild)
      })");
}

CompileOptions WithWeights(CompileOptions options, int64_t batch = 1) {
  options.onnx.input_shapes = {{"image", {batch, 3, 8, 8}}};
  const InputShape weights[] = {
      {"w1", {8, 3, 3, 3}}, {"w2", {8, 1, 3, 3}}, {"w3", {16, 8, 1, 1}}, {"w4", {16, 6}}, {"bias", {8}}};
  for (const auto& [name, shape] : weights)
    options.onnx.input_values.push_back({name, NoiseOf({kF32, shape}, 7)});
  return options;
}

TEST_CASE("format: a network on each profile and at each precision") {
  const auto write = [](const std::string& name, const CompileOptions& options) {
    WriteOnnxCase(name, SmallNetwork(), WithWeights(options), 0.05, name == "host" ? 0 : kRoundingTolerance);
  };
  for (const std::string& profile : BuiltInProfiles()) write(profile, {.soc_version = profile});
  write("host-bf16", {.precision = {.mode = PrecisionMode::kAll, .half = kBf16}});
  write("a2a3-fp32", {.soc_version = "a2a3", .precision = {.mode = PrecisionMode::kOrigin}});
  for (const std::string profile : {"host", "a2a3"}) {
    write(profile + "-int8", {.soc_version = profile,
                              .precision = {.quantization = Quantization::kInt8,
                                            .calibration = std::make_shared<NoiseSamples>()}});
  }
}

TEST_CASE("format: metadata, dynamic AIPP, and a loop over open sizes") {
  const std::vector<std::byte> file = OnnxFile(R"(
      <ir_version: 8, opset_import: ["" : 17], metadata_props: ["names": "cat, dog"]>
      g (float[N,3,4,4] image, float[1,T] x, int64[1] count, float[6] other) => (float[N,3] mean, float[] y, float[] z)
      <int64 trips = {2}, bool go = {1}, int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2},
       int64[1] far = {9}, float[6] ramp = {1,2,3,4,5,6}>
      {
        mean = ReduceMean<axes = [2,3], keepdims = 0>(image)
        odd = Slice(x, zero, far, one, two)
        y = Loop(trips, go, odd) <body = step (int64 i, bool on, float[] v) => (bool still, float[] next) {
          still = Identity(on)
          next = Tanh(v)
        }>
        head = Slice(ramp, zero, count)
        pair = Concat<axis = 0>(head, head)
        wide = Unsqueeze(pair, zero)
        row = Unsqueeze(other, zero)
        z = Concat<axis = 0>(wide, row)
      })");
  CompileOptions options{.aipp =
                             "aipp_op { aipp_mode: dynamic related_input_rank: 0 max_src_image_size: 4096 }"};
  options.onnx.dims = {{"N", 1, 1}, {"T", 1, 12}};
  std::vector<ops::Tensors> runs;
  for (const int64_t length : {12, 5}) {
    runs.push_back({NoiseOf({kF32, {1, 3, 4, 4}}, 1), NoiseOf({kF32, {1, length}}, 2), I64({1}, {3}),
                    NoiseOf({kF32, {6}}, 3)});
  }
  WriteShapedCase(EmptySet("format/described"), Must(Compile(file, options)), runs);
}

TEST_CASE("format: gears of a camera's bytes") {
  const std::filesystem::path folder = EmptySet("format/gears");
  const CompiledModel compiled =
      Must(Compile(SmallNetwork(), WithWeights({.gears = {Gears::Kind::kBatchSize, {{1}, {2}}},
                                                .aipp = "aipp_op { aipp_mode: static input_format: RGB888_U8 "
                                                        "src_image_size_w: 8 src_image_size_h: 8 }"},
                                               -1)));
  Runner runner(compiled);
  for (const int64_t gear : {0, 1}) {
    Must(runner.session().SetGear(gear));
    const ops::Tensors inputs = {NoiseOf({kU8, {gear + 1, 8, 8, 3}}, gear)};
    WriteRun(folder / fmt::format("run_{}", gear), inputs, runner.Run(inputs));
  }
  Must(compiled.Save(folder / "model.om"));
}

}  // namespace
}  // namespace omlite::test
