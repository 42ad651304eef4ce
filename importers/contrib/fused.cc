// Products that onnxruntime's optimizer has joined with their neighbours. They are taken apart here, and the
// graph's passes fuse them as they do any other.

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/standard.h"

namespace omlite::importer {
namespace {

Values FusedConv(Context& c) {
  Value y = FindRow("Conv")->handler(c)[0];
  if (c.has_input(3)) y = c.Add(y, c.Conform(c.input(3), c.shape(y), "Z"));
  const std::vector<float> given = c.FloatList("activation_params");
  if (!c.Has("activation")) return {y};
  const std::string_view name =
      c.Choice("activation", {"Relu", "Sigmoid", "Tanh", "HardSwish", "LeakyRelu", "HardSigmoid", "Clip"});
  const auto parameter = [&](size_t index) {
    Require(index < given.size(), "activation_params has too few entries for {}", name);
    return given[index];
  };
  if (name == "Clip")
    return {Standard(c, name, {y, c.Scalar(c.dtype(y), parameter(0)), c.Scalar(c.dtype(y), parameter(1))})};
  Attributes attributes;
  if (name == "LeakyRelu" || name == "HardSigmoid") attributes.push_back({"alpha", parameter(0)});
  if (name == "HardSigmoid") attributes.push_back({"beta", parameter(1)});
  return {Standard(c, name, {y}, attributes)};
}

Values FusedGemm(Context& c) {
  const Value y = FindRow("Gemm")->handler(c)[0];
  if (!c.Has("activation")) return {y};
  const std::string_view name =
      c.Choice("activation", {"Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid", "Elu", "Selu", "Celu",
                              "Softplus", "Softsign", "ThresholdedRelu"});
  Attributes attributes;
  for (const std::string parameter : {"alpha", "beta", "gamma"}) {
    if (c.Has("activation_" + parameter))
      attributes.push_back({parameter, c.Float("activation_" + parameter)});
  }
  return {Standard(c, name, {y}, attributes)};
}

Values FusedMatMul(Context& c) {
  const auto factor = [&](size_t index, std::string_view batch_flag, std::string_view matrix_flag) {
    Value x = c.input(index);
    if (c.Flag(batch_flag)) x = c.MoveAxis(x, 0, -2);
    return c.Flag(matrix_flag) && c.rank(x) > 1 ? c.MoveAxis(x, -1, -2) : x;
  };
  const Value a = factor(0, "transBatchA", "transA");
  return {c.Scale(c.MatMul(a, factor(1, "transBatchB", "transB")), c.Float("alpha", 1))};
}

/// Until alpha scales it down, a product may not fit a 16-bit float.
Values FusedMatMulInRange(Context& c) {
  return c.Float("alpha", 1) == 1 ? FusedMatMul(c) : InF32<FusedMatMul>(c);
}

constexpr Row kFusedRows[] = {
    {"FusedConv", 1, InF32<FusedConv>},
    {"FusedGemm", 1, InF32<FusedGemm>},
    {"FusedMatMul", 1, FusedMatMulInRange},
};

}  // namespace

Rows FusedRows() { return kFusedRows; }

}  // namespace omlite::importer
