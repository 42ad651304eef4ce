#include "omlite/tests/support/literals.h"

#include <cmath>
#include <numeric>

#include "omlite/ops/math/elementwise.h"
#include "omlite/tests/support/check.h"

namespace omlite::test {

Tensor Evaluated(const ops::Op& op, const ops::Tensors& inputs) { return Must(op.Evaluate(inputs)).front(); }

Tensor Literal(DataType dtype, Shape shape, const Numbers& values) {
  return Evaluated(ops::Elementwise{ops::Function::kCast, dtype}, {Tensor::Of(std::move(shape), values)});
}

Tensor Counting(Shape shape, DataType dtype) {
  Numbers values(Product(shape));
  std::iota(values.begin(), values.end(), 0.0);
  return Literal(dtype, std::move(shape), values);
}

Numbers NumbersOf(const Tensor& tensor) {
  const Tensor doubles = Evaluated(ops::Elementwise{ops::Function::kCast, DataType::kF64}, {tensor});
  return {doubles.values<double>().begin(), doubles.values<double>().end()};
}

void CheckTensor(const Tensor& got, const Tensor& wanted, double tolerance) {
  REQUIRE(ToString(got.type()) == ToString(wanted.type()));
  const Numbers a = NumbersOf(got);
  const Numbers b = NumbersOf(wanted);
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    if (std::isfinite(b[i]) && std::fabs(a[i] - b[i]) <= tolerance * std::max(std::fabs(b[i]), 1.0)) continue;
    FAIL_CHECK("element ", i, " of ", ToString(got.type()), " is ", a[i], ", not ", b[i]);
    return;
  }
}

}  // namespace omlite::test
