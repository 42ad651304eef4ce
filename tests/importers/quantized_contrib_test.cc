#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"

namespace omlite::test {
namespace {

TEST_CASE("onnxruntime's QOperator nodes are their standard operators on real values") {
  const auto file = OnnxFile(R"(<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
    g (uint8[1,2,1,2] x, int8[1,4] w) => (uint8[] pooled, float[] y) {
      s = Constant<value = float {0.5}>()
      z = Constant<value = uint8 {10}>()
      wz = Constant<value = int8 {0}>()
      twice = com.microsoft.QLinearAdd(x, s, z, x, s, z, s, z)
      pooled = com.microsoft.QLinearGlobalAveragePool(twice, s, z, s, z)
      joined = com.microsoft.QLinearConcat<axis = 1>(s, z, pooled, s, z, pooled, s, z)
      row = Flatten(joined)
      y = com.microsoft.QGemm<transB = 1>(row, s, z, w, s, wz)
    })");
  const ops::Tensors results = Must(RunOnnx(file, {Literal(DataType::kU8, {1, 2, 1, 2}, {10, 14, 20, 30}),
                                                   Literal(DataType::kI8, {1, 4}, {1, 2, 3, 4})}));
  CheckTensor(results[0], Literal(DataType::kU8, {1, 2, 1, 1}, {14, 40}));
  CheckTensor(results[1], F32({1, 1}, {49}));
}

}  // namespace
}  // namespace omlite::test
