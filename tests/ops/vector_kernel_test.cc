// The tile programs that use the Vector unit alone, against their references.

#include <limits>

#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/tensor/copy.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/kernel_run.h"

namespace omlite::ops {
namespace {

using test::CheckKernel;
using test::Gapped;
using test::Must;
using test::Noise;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

Tensor With(Tensor tensor, size_t at, float value) {
  tensor.mutable_values<float>()[at] = value;
  return tensor;
}

TEST_CASE("each function of one input is right at ordinary and extreme values") {
  using enum Function;
  for (const Function function :
       {kAbs, kNeg, kRelu, kExp, kLog, kSqrt, kReciprocal, kErf, kTanh, kSigmoid, kGelu, kGeluTanh, kSilu}) {
    CheckKernel({.op = Elementwise{function}, .inputs = {Noise({3, 1000})}, .overwritten = 0});
    for (const float value :
         {0.0F, 1e-20F, 3.0F, -3.0F, 20.0F, 88.5F, 200.0F, -200.0F, 3e30F, -3e30F, kInf, -kInf, kNaN}) {
      CAPTURE(value);
      CheckKernel({.op = Elementwise{function},
                   .inputs = {Tensor::Of<float>({17}, std::vector(17, value))},
                   .tolerance = value == -3 ? 2e-4F : 2e-6F});
    }
  }
}

TEST_CASE("functions of two inputs broadcast") {
  using enum Function;
  for (const Function function : {kAdd, kSub, kMul, kDiv, kMin, kMax, kPRelu, kEqual, kLess, kLessOrEqual}) {
    for (const Shape& other : {Shape{2, 5, 19}, {19}, {5, 1}, {2, 1, 19}, {}, {3, 1, 1, 1}}) {
      const Tensor x = With(Noise({2, 5, 19}), 7, kNaN);
      CheckKernel({Elementwise{function}, {x, Noise(other, 2)}, {1}});
      CheckKernel({Elementwise{function}, {Noise(other), x}});
    }
  }
}

TEST_CASE("a fused chain keeps shared values and mixed types") {
  const Tensors inputs = {Noise({70, 45}), Noise({45}), Tensor::Scalar(0.25F), Tensor::Scalar(-0.5F)};
  for (const char* text :
       {"$4=Mul($0,$1) $5=Add($4,$2) $6=Max($5,$3) $7=Min($6,$2) $8=Mul($7,$0)",
        "$4=Mul($0,$1) $5=Add($4,$4) $6=Tanh($5) $7=Add($4,$6) $8=Sub($7,$5)",
        "$4=Max($0,$2) $5=Min($4,$3) $6=Add($5,$1)",
        "$4=Less($0,$1) $5=Exp($0) $6=Where($4,$5,$3) $7=Cast($4,f32) $8=Mul($7,$2) $9=Add($6,$8)"}) {
    CAPTURE(text);
    CheckKernel(
        {.op = Fused{Must(ParseExpression(text))}, .inputs = inputs, .constants = {2, 3}, .overwritten = 0});
  }
  CheckKernel(
      {Elementwise{Function::kCast, DataType::kF32}, {Tensor::Of<int64_t>({3}, {-5, 0, int64_t{1} << 40})}});
  CheckKernel({Elementwise{Function::kCast, DataType::kF16}, {Noise({5, 9})}});
}

TEST_CASE("elementwise work and copies take any strides") {
  for (const Shape& shape : {Shape{2, 3, 50, 4}, {1, 33, 7, 41}, {3, 2, 2, 2}}) {
    for (const Ints& perm : {Ints{0, 2, 3, 1}, {3, 2, 1, 0}, {1, 0, 2, 3}}) {
      const Layout turned = Layout::Dense(shape).Permuted(perm);
      const Shape sizes = turned.shape.fixed();
      const Tensor x = Noise(sizes);
      CheckKernel({Copy{}, {x}, {}, {turned}});
      CheckKernel({Copy{}, {x}, {}, {Gapped(sizes), turned}});
      CheckKernel({Elementwise{Function::kAdd}, {x, Noise(sizes, 2)}, {}, {turned, Gapped(sizes)}});
      CheckKernel({Elementwise{Function::kSigmoid}, {x}, {}, {std::nullopt, turned}});
    }
  }
  const Layout every_third = Layout::Dense({40, 30}).Sliced(1, 0, 10, 3);
  CheckKernel(
      {Elementwise{Function::kMul}, {Noise({40, 10}), Noise({10})}, {}, {every_third, {}, every_third}});
  CheckKernel({Copy{},
               {Tensor::Of<int64_t>({2, 3}, {1, 2, 3, 4, 5, -6})},
               {},
               {Layout::Dense({3, 2}).Permuted({1, 0})}});
  CheckKernel({Copy{}, {Tensor::Of<uint8_t>({2, 3}, {1, 2, 3, 4, 5, 6})}, {}, {Gapped({2, 3})}});
}

TEST_CASE("reductions match the reference over any axes") {
  using enum Reduce::Kind;
  for (const Reduce::Kind kind : {kSum, kMean, kMax, kMin}) {
    for (const Ints& axes : {Ints{0}, {1}, {3}, {1, 2}, {0, 2}, {1, 3}, {0, 1, 2, 3}}) {
      CAPTURE(ToString(axes));
      const Shape shape = {3, 17, 5, 37};
      CheckKernel({.op = Reduce{kind, axes},
                   .inputs = {With(Noise(shape), 99, kind == kMax ? kNaN : 500)},
                   .tolerance = 1e-5F});
      CheckKernel({.op = Reduce{kind, axes},
                   .inputs = {Noise(shape)},
                   .layouts = {Layout::Dense({3, 5, 37, 17}).Permuted({0, 3, 1, 2})},
                   .tolerance = 1e-5F});
    }
    CheckKernel({.op = Reduce{kind, {1}}, .inputs = {Noise({2, 40000})}, .tolerance = 1e-5F});
    CheckKernel({Reduce{kind, {0}}, {Noise({1, 9})}});
  }
}

TEST_CASE("softmax and layer norm match the reference") {
  for (const int64_t length : {1, 3, 8, 17, 141}) {
    const Shape shape = {2, 13, length};
    CheckKernel({.op = Softmax{}, .inputs = {With(With(Noise(shape), 1, -kInf), 20, 300)}, .overwritten = 0});
    CheckKernel({Softmax{}, {With(Noise(shape), 2, kNaN)}, {}, {Gapped(shape), Gapped(shape)}});
    CheckKernel({.op = LayerNorm{},
                 .inputs = {Noise(shape), Noise({length}, 2), Noise({length}, 3)},
                 .overwritten = 0,
                 .tolerance = 1e-5F});
  }
}

TEST_CASE("pooling matches the reference") {
  for (const Pool::Kind kind : {Pool::Kind::kMax, Pool::Kind::kSum}) {
    for (const int64_t channels : {1, 12, 70}) {
      const Tensor x = With(Noise({2, 9, 20, channels}), 30, kNaN);
      CheckKernel({Pool{kind, {3, 3}, {{2, 2}, {}, {1, 1}, {1, 1}}}, {x}});
      CheckKernel({Pool{kind, {2, 5}, {{1, 3}, {2, 1}, {0, 2}, {1, 4}}}, {x}});
      CheckKernel({Pool{kind, {4}, {{4}}}, {Noise({1, 300, channels})}});
    }
  }
}

TEST_CASE("gather picks rows, counting negative indices from the end") {
  const Tensor indices = Tensor::Of<int64_t>({2, 2}, {4, -5, 0, -1});
  for (const int64_t axis : {0, 1, 2}) CheckKernel({Gather{axis}, {Noise({5, 6, 700}), indices}});
  CheckKernel({Gather{0}, {Tensor::Of<int64_t>({3}, {7, 8, 9}), Tensor::Scalar<int32_t>(2)}});
}

}  // namespace
}  // namespace omlite::ops
