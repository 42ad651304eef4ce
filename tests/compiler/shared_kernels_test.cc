#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"

namespace omlite::test {
namespace {

TEST_CASE("AI CPU kernels that are large enough to share give the same bits on any number of threads") {
  const std::vector<std::byte> file = OnnxFile(17, R"(
      g (double[3,5,61,67] x, double[4,5,3,3] w, double[67,33] m, int64[3,5,61,67] n, float[2,3,40,41] image,
         float[2,90,91,2] grid) =>
          (double[] convolved, double[] product, double[] pooled, double[] sums, double[] running, double[] top,
           int64[] order, double[] picked, double[] waves, int64[] squares, float[] sampled)
      <int64 three = {3}, int64[1] last = {3}, int64[1] five = {5}>
      {
        convolved = Conv(x, w)
        product = MatMul(x, m)
        pooled = MaxPool<kernel_shape = [3,3]>(x)
        sums = ReduceSum(x, last)
        running = CumSum(x, three)
        top, order = TopK(x, five)
        picked = GatherElements<axis = 2>(x, n)
        waves = Sin(x)
        squares = Pow(n, three)
        sampled = GridSample(image, grid)
      })");
  const ops::Tensors inputs = InputsFor(Must(ImportOnnxBytes(file)));
  const CompiledModel compiled = Must(Compile(file));
  CHECK(compiled.summary().fallbacks.size() >= 9);
  const ops::Tensors alone = Runner(compiled).Run(inputs);
  for (const int threads : {2, 3}) CHECK((Runner(compiled, {.threads = threads}).Run(inputs) == alone));
}

}  // namespace
}  // namespace omlite::test
