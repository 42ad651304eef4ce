// The ONNX operators that become several of ours, on what ONNX's own cases leave out.

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/evaluate.h"
#include "omlite/importers/onnx.h"
#include "omlite/ops/tensor/scatter.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"

namespace omlite {
namespace {

using namespace test;

/// Nodes that compute the f32 `y` from `x`, which is known only when they run, and constants `a`, `b`...
struct Snippet {
  std::string nodes;
  Tensor x;
  ops::Tensors constants;
  int opset = 24;

  Result<Graph> Import() const {
    const auto declare = [](const Tensor& tensor, char name) {
      const char* type = tensor.dtype() == DataType::kF32   ? "float"
                         : tensor.dtype() == DataType::kI32 ? "int32"
                                                            : "int64";
      return fmt::format("{}{} {}", type, tensor.shape().empty() ? "" : ToString(tensor.shape()), name);
    };
    std::string inputs = declare(x, 'x');
    ImportOptions options;
    for (const Tensor& constant : constants) {
      const auto name = static_cast<char>('a' + options.input_values.size());
      inputs += ", " + declare(constant, name);
      options.input_values.push_back({{name}, constant});
    }
    return ImportOnnxBytes(OnnxFile(opset, fmt::format("g ({}) => (float[] y) {{ {} }}", inputs, nodes)),
                           options);
  }

  Tensor Run() const { return Must(Evaluate(Must(Import()), {x})).front(); }

  template <typename Operator>
  bool Uses() const {
    return std::ranges::any_of(Must(Import()).nodes(),
                               [](const Node& node) { return node.op.As<Operator>() != nullptr; });
  }
};

TEST_CASE("ConvTranspose matches its definition for every stride, dilation and crop") {
  const Numbers x{1, 2, 3, 4};
  const Numbers w{1, 10, 100};
  for (const int stride : {1, 2, 4}) {
    for (const int dilation : {1, 2, 3}) {
      for (const auto& [before, after] : {std::pair{0, 0}, {1, 2}, {5, 0}, {0, 5}}) {
        Numbers full((3 * stride) + (2 * dilation) + stride, 0.5);
        for (int i = 0; i < 4 * 3; ++i) full[(i / 3 * stride) + (i % 3 * dilation)] += x[i / 3] * w[i % 3];
        const Numbers wanted(full.begin() + before, full.end() - after);
        const std::string node = fmt::format(
            "y = ConvTranspose<strides=[{}], dilations=[{}], pads=[{},{}], output_padding=[{}]>(x, a, b)",
            stride, dilation, before, after, stride - 1);
        INFO(node);
        CheckTensor(Snippet{node, F32({1, 1, 4}, x), {F32({1, 1, 3}, w), F32({1}, {0.5})}}.Run(),
                    F32({1, 1, std::ssize(wanted)}, wanted));
      }
    }
  }
}

TEST_CASE("ConvTranspose keeps groups and phases apart") {
  const Snippet grouped{"y = ConvTranspose<strides=[1,2], group=2>(x, a)",
                        F32({1, 2, 1, 1}, {1, 10}),
                        {Counting({2, 2, 1, 2})}};
  CheckTensor(grouped.Run(), F32({1, 4, 1, 2}, {0, 1, 2, 3, 40, 50, 60, 70}));
}

TEST_CASE("a wide ConvTranspose agrees with its output channels taken alone") {
  const Snippet wide{R"(all = ConvTranspose<strides=[2,3], pads=[1,0,0,2], output_padding=[1,0]>(x, a)
                        first = Gather<axis=1>(a, b)
                        alone = ConvTranspose<strides=[2,3], pads=[1,0,0,2], output_padding=[1,0]>(x, first)
                        among = Gather<axis=1>(all, b)
                        y = Sub(among, alone))",
                     Counting({1, 32, 2, 2}),
                     {Counting({32, 32, 3, 4}), I64({2}, {0, 31})}};
  CheckTensor(wide.Run(), F32({1, 2, 5, 5}, Numbers(50)));
}

TEST_CASE("Resize rounds sizes and integers as its users expect") {
  CheckTensor(Snippet{"y = Resize(x, , a)", Counting({10}), {F32({1}, {0.7})}}.Run(),
              F32({7}, {0, 2, 3, 4, 6, 7, 9}));
  CheckTensor(Snippet{"y = Resize(x, a)", Counting({5}), {F32({1}, {0.6})}, 10}.Run(), F32({3}, {0, 2, 4}));
  const Snippet bytes{R"(u = Cast<to=2>(x) v = Resize<mode="cubic">(u, , , a) y = Cast<to=1>(v))",
                      F32({2}, {0, 255}),
                      {I64({1}, {4})}};
  CheckTensor(bytes.Run(), F32({4}, {0, 58, 197, 255}));
}

TEST_CASE("Resize aligns the corners of the whole size, whoever wrote the model") {
  const auto halve = [](const char* producer) {
    const std::string model = fmt::format(R"(<ir_version: 8, producer_name: "{}", opset_import: ["" : 13]>
        g (float[5] x) => (float[2] y) {{
          s = Constant<value = float[1] {{0.5}}>()
          y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, , s)
        }})",
                                          producer);
    return Must(Evaluate(Must(ImportOnnxBytes(OnnxFile(model))), {Counting({5})})).front();
  };
  CheckTensor(halve("pytorch"), F32({2}, {0, 4}));
  CheckTensor(halve("other"), F32({2}, {0, 4}));
}

TEST_CASE("nearest Resize follows exact places for every pair of sizes") {
  for (int from = 1; from <= 30; ++from) {
    for (int to = 1; to <= 30; ++to) {
      Numbers wanted;
      for (int x = 0; x < to; ++x) {
        const int pixel = ((2 * x) + 1) * from / (2 * to);
        wanted.push_back(pixel);
      }
      const char* node = R"(y = Resize<nearest_mode="round_prefer_ceil">(x, , , a))";
      CHECK(Snippet{node, Counting({from}), {I64({1}, {static_cast<double>(to)})}}.Run() ==
            F32({to}, wanted));
    }
  }
}

TEST_CASE("a pixel with no weight does not reach a resized or sampled one") {
  const Tensor x = F32({1, 1, 1, 4}, {1, INFINITY, 3, NAN});
  for (const std::string mode : {"linear", "cubic"}) {
    INFO(mode);
    // Every other output lies on a pixel.
    const std::string resize = R"(all = Resize<coordinate_transformation_mode="asymmetric", mode=")" + mode +
                               R"(">(x, , a)  y = Gather<axis=3>(all, b))";
    CHECK(Snippet{resize, x, {F32({4}, {1, 1, 1, 2}), I64({3}, {0, 2, 4})}}.Run() ==
          F32({1, 1, 1, 3}, {1, INFINITY, 3}));
    const std::string sample = R"(y = GridSample<mode=")" + mode + R"(">(x, a))";
    CHECK(Snippet{sample, x, {F32({1, 1, 2, 2}, {-0.75, 0, 0.25, 0})}}.Run() == F32({1, 1, 1, 2}, {1, 3}));
  }
  const Snippet shrunk{R"(all = Resize<mode="linear", antialias=1>(x, , , a)  y = Gather(all, b))",
                       F32({9}, {2, 2, 2, 2, NAN, 0, 0, 0, 0}),
                       {I64({1}, {3}), I64({1}, {0})}};
  CheckTensor(shrunk.Run(), F32({1}, {2}), 1e-6);
}

TEST_CASE("what Attention's padding holds does not reach its result") {
  const Tensor cache = F32({1, 1, 3, 1}, {5, NAN, INFINITY});
  const Tensor query = F32({1, 1, 1, 1}, {1});
  const Tensor wanted = F32({1, 1, 1, 1}, {5});
  CHECK(Snippet{"y = Attention(a, x, x, , , , b)", cache, {query, I64({1}, {1})}}.Run() == wanted);
  CHECK(Snippet{"m = Cast<to=9>(b)  y = Attention(a, x, x, m)", cache, {query, I64({3}, {1, 0, 0})}}.Run() ==
        wanted);
}

TEST_CASE("many updates of one element do not drift") {
  constexpr int64_t kUpdates = 4096;
  const Snippet sum{R"(y = ScatterElements<reduction="add">(x, a, b))",
                    F32({1}, {0x1p24}),
                    {I64({kUpdates}, Numbers(kUpdates, 0)), F32({kUpdates}, Numbers(kUpdates, 1))}};
  CHECK(sum.Run() == F32({1}, {0x1p24 + kUpdates}));
}

TEST_CASE("a recurrence over no steps ends in zeros") {
  const Tensor weight = F32({1, 1, 1}, {1});
  const Tensor none = F32({0, 1, 1}, {});
  CheckTensor(Snippet{"all, y = RNN(x, a, a, , , a)", none, {weight}}.Run(), F32({1, 1, 1}, {0}));
  CheckTensor(Snippet{"y = RNN(x, a, a)", none, {weight}}.Run(), F32({0, 1, 1, 1}, {}));
}

TEST_CASE("a long recurrence loops, in both directions and up to each sequence's length") {
  for (const int steps : {3, 65, 100}) {
    // With these weights the state is the running sum of the inputs, which are all 1.
    const Snippet sums{
        R"(y = RNN<direction="bidirectional", activations=["Relu","Relu"]>(x, a, a, , b))",
        F32({steps, 2, 1}, Numbers(2 * steps, 1)),
        {F32({2, 1, 1}, {1, 1}), Literal(DataType::kI32, {2}, {static_cast<double>(steps), 2})}};
    Numbers wanted;
    for (int t = 0; t < steps; ++t) {
      for (const int sum : {t + 1, t < 2 ? t + 1 : 0, steps - t, std::max(2 - t, 0)}) wanted.push_back(sum);
    }
    CheckTensor(sums.Run(), F32({steps, 2, 2, 1}, wanted));
    CHECK(sums.Uses<ops::While>() == (steps > 64));
  }
}

TEST_CASE("GRU applies its reset gate before or after the recurrent bias") {
  // Both gates are 1/2, and the candidate's recurrent bias is 4.
  const auto step = [](int linear_first) {
    return Snippet{
        fmt::format(R"(y = GRU<linear_before_reset={}, activations=["Sigmoid","Relu"]>(x, a, a, b, , c))",
                    linear_first),
        F32({1, 1, 1}, {1}),
        {F32({1, 3, 1}, {0, 0, 1}), F32({1, 6}, {0, 0, 0, 0, 0, 4}), F32({1, 1, 1}, {2})}}
        .Run();
  };
  CheckTensor(step(0), F32({1, 1, 1, 1}, {4}));
  CheckTensor(step(1), F32({1, 1, 1, 1}, {3}));
}

TEST_CASE("a long DFT of a delayed impulse is a turning phase") {
  constexpr int64_t kLength = 1030;
  Numbers impulse(kLength);
  impulse[37] = 1;
  Numbers wanted;
  for (int64_t bin = 0; bin <= kLength / 2; ++bin) {
    const double angle = -2 * std::numbers::pi * static_cast<double>(37 * bin) / kLength;
    wanted.insert(wanted.end(), {std::cos(angle), std::sin(angle)});
  }
  const Tensor signal = F32({1, kLength, 1}, impulse);
  const Tensor spectrum = F32({1, (kLength / 2) + 1, 2}, wanted);
  CheckTensor(Snippet{"y = DFT<onesided=1>(x)", signal}.Run(), spectrum, 1e-6);
  CheckTensor(Snippet{"y = DFT<onesided=1, inverse=1>(x)", spectrum}.Run(), signal, 1e-6);
  CheckTensor(Snippet{"y = STFT(x, a)", signal, {I64({}, {1})}}.Run(),
              spectrum.Reshaped({1, 1, (kLength / 2) + 1, 2}), 1e-6);
}

TEST_CASE("Einsum takes diagonals, broadcasts and chains operands") {
  const auto einsum = [](const char* equation, const char* operands, const Tensor& x) {
    return Snippet{
        fmt::format(R"(y = Einsum<equation="{}">({}))", equation, operands), x, {F32({1, 2}, {1, 10})}}
        .Run();
  };
  CheckTensor(einsum("iji", "x", Counting({2, 2, 2})), F32({2}, {5, 9}));
  CheckTensor(einsum("...j, ...j -> ...", "x, a", Counting({2, 2})), F32({2}, {10, 32}));
  CheckTensor(einsum("ij,jk,lk->li", "x, x, a", Counting({2, 2})), F32({1, 2}, {32, 116}));
}

TEST_CASE("ScatterND of a constant block needs no indices") {
  const auto scatter = [](const Numbers& tuples) {
    return Snippet{"y = ScatterND(x, a, b)", Counting({2, 3}), {I64({2, 2}, tuples), F32({2}, {8, 9})}};
  };
  CheckTensor(scatter({1, 1, -1, 2}).Run(), F32({2, 3}, {0, 1, 2, 3, 8, 9}));
  CHECK(!scatter({1, 1, -1, 2}).Uses<ops::ScatterElements>());
  CheckTensor(scatter({1, 2, 1, 1}).Run(), F32({2, 3}, {0, 1, 2, 3, 9, 8}));
  CheckTensor(scatter({0, 0, 1, 1}).Run(), F32({2, 3}, {8, 1, 2, 3, 9, 5}));
}

TEST_CASE("GatherND checks each index of a tuple") {
  const Snippet gather{"y = GatherND(a, x)", I64({2}, {0, 3}), {Counting({2, 3})}};
  CheckFails(Evaluate(Must(gather.Import()), {gather.x}), "index 3 is out of range for an axis of size 3");
}

TEST_CASE("MaxUnpool puts a MaxPool's maxima back, at an odd size") {
  const Snippet round_trip{R"(p, i = MaxPool<kernel_shape=[2], strides=[2]>(x)
                              y = MaxUnpool<kernel_shape=[2], strides=[2]>(p, i, a))",
                           F32({1, 2, 3}, {1, 2, 9, 5, 4, 9}),
                           {I64({3}, {1, 2, 3})}};
  CheckTensor(round_trip.Run(), F32({1, 2, 3}, {0, 2, 0, 5, 0, 0}));
}

TEST_CASE("operands that do not suit a decomposed operator are refused") {
  const Tensor x = Counting({1, 2, 3});
  const auto refused = [&](const char* nodes, const Tensor& a, const char* words) {
    CheckFails(Snippet{nodes, x, {a}}.Import(), words);
  };
  refused("y = Resize(x, , a)", F32({3}, {1, 1, NAN}), "out of range");
  refused("y = Resize(x, , , a)", I64({3}, {1, 2, 1e10}), "passes the limit");
  refused("y = ConvTranspose<pads=[2,2]>(x, a)", Counting({2, 1, 2}), "would have size 0");
  refused("y = ConvTranspose<group=0>(x, a)", Counting({2, 1, 2}), "in 0 groups");
  refused("y = LSTM(x, a, a)", Counting({1, 3, 3}), "W has shape [1,3,3], but must have [1,12,3]");
  refused(R"(y = Einsum<equation="ijk,k">(x, a))", Counting({2}), "must have size 3");
  refused("y = Attention<q_num_heads=3, kv_num_heads=2>(x, a, a)", Counting({1, 2, 2}),
          "cannot share 2 key heads");
  refused("y = DFT(x, a)", I64({}, {4}), "last axis of 1 for real or 2 for complex");
}

}  // namespace
}  // namespace omlite
