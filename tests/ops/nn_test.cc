#include <cmath>

#include "omlite/ops/cv/sample.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/pool_indices.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"

namespace omlite::ops {
namespace {

using namespace test;

TEST_CASE("Conv pads, strides and dilates") {
  const Tensor image = Counting({1, 3, 3, 1});
  const Tensor weights = F32({2, 2, 1, 1}, {1, 10, 100, 1000});
  CheckTensor(Evaluated(Conv{}, {image, weights}), F32({1, 2, 2, 1}, {4310, 5421, 7643, 8754}));
  CheckTensor(Evaluated(Conv{{.dilations = {2, 2}}}, {image, weights}), F32({1, 1, 1, 1}, {8620}));
  CheckTensor(
      Evaluated(Conv{{.strides = {2, 2}, .pads_before = {1, 0}, .pads_after = {0, 1}}}, {image, weights}),
      F32({1, 2, 2, 1}, {1000, 200, 7643, 805}));
  CheckTensor(Evaluated(Conv{}, {Counting({2, 2, 1, 2, 1}), F32({2, 1, 2, 1, 2}, {1, 0, 1, 0, 1, 0, 1, 1})}),
              F32({2, 1, 1, 1, 2}, {6, 3, 22, 7}));
}

TEST_CASE("Conv keeps groups apart") {
  const Tensor x = Literal(DataType::kF16, {1, 1, 4}, {1, 2, 3, 4});
  const auto weights = [](Shape shape) { return Counting(std::move(shape), DataType::kF16); };
  CHECK(NumbersOf(Evaluated(Conv{{}, 2}, {x, weights({1, 2, 4})})) == Numbers{8, 11, 30, 37});
  CHECK(NumbersOf(Evaluated(Conv{{}, 4}, {x, weights({1, 1, 4})})) == Numbers{0, 2, 6, 12});
  CHECK(Conv{{}, 2}.Macs({x.type(), weights({1, 2, 4}).type()}) == 8);
}

TEST_CASE("Conv refuses windows and channels that do not fit") {
  const Types inputs{{DataType::kF32, {1, 4, 2}}, {DataType::kF32, {3, 2, 2}}};
  CheckFails(Conv{{.strides = {0}}}.Infer(inputs), "strides [0] must lie between 1");
  CheckFails(Conv{{.strides = {1, 1}}}.Infer(inputs), "each of the 1 spatial axes");
  CheckFails(Conv{{.pads_after = {INT64_MAX}}}.Infer(inputs), "must lie between 0");
  CheckFails(Conv{{.dilations = {2}}}.Infer(inputs), "the kernel spans 5");
  CheckFails(Conv{{}, 0}.Infer(inputs), "0 groups");
  CheckFails(Conv{{}, 2}.Infer(inputs), "the input has 2 channels");
}

TEST_CASE("padding takes no part in pooling") {
  const Tensor x = F32({1, 3, 1}, {-3, -1, -1});
  const Window window{.pads_before = {2}};
  CheckTensor(Evaluated(Pool{Pool::Kind::kMax, {2}, window}, {x}), F32({1, 4, 1}, {-INFINITY, -3, -1, -1}));
  CheckTensor(Evaluated(Pool{Pool::Kind::kSum, {2}, window}, {x}), F32({1, 4, 1}, {0, -3, -4, -2}));
  CheckTensor(Evaluated(MaxPoolIndices{{2}, window}, {x}), I64({1, 4, 1}, {-1, 0, 1, 1}));
  CheckFails(Pool{}.Infer({x.type()}), "no sizes");
}

TEST_CASE("Softmax and LayerNorm survive large values") {
  CheckTensor(Evaluated(Softmax{}, {F32({2, 2}, {1000, 1000, -INFINITY, 0})}), F32({2, 2}, {0.5, 0.5, 0, 1}));
  CheckTensor(Evaluated(LayerNorm{0}, {F32({1, 2}, {1e6, 1e6 + 2}), F32({2}, {2, 3}), F32({2}, {10, 20})}),
              F32({1, 2}, {8, 23}));
  CheckFails(LayerNorm{}.Infer(TypesOf({Counting({2}), Counting({3}), Counting({2})})),
             "the scale is f32[3]");
}

TEST_CASE("Sample extends an image in four ways") {
  using enum aicpu::Interpolation;
  using enum aicpu::Outside;
  const Tensors inputs{F32({1, 3, 1}, {10, 20, 40}), F32({1, 4, 1}, {-1, 0.5, 3.5, NAN})};
  CheckTensor(Evaluated(Sample{kLinear, kZeros}, inputs), F32({1, 4, 1}, {0, 15, 0, NAN}));
  CheckTensor(Evaluated(Sample{kLinear, kBorder}, inputs), F32({1, 4, 1}, {10, 15, 40, NAN}));
  CheckTensor(Evaluated(Sample{kLinear, kMirror}, inputs), F32({1, 4, 1}, {10, 15, 30, NAN}));
  CheckTensor(Evaluated(Sample{kNearest, kReflect}, inputs), F32({1, 4, 1}, {20, 10, 10, NAN}));
  CheckTensor(Evaluated(Sample{kCubic, kZeros}, {inputs[0], F32({1, 2, 1}, {0.5, INFINITY})}),
              F32({1, 2, 1}, {14.0625, 0}));
}

TEST_CASE("RoiPool pools boxes, and fails on ones that it cannot") {
  using enum aicpu::RoiMode;
  const Tensor x = Counting({1, 4, 4, 1});
  const Tensor first = I64({1}, {0});
  CheckTensor(Evaluated(RoiPool{kAverage, 1, 2, 0, true}, {x, F32({1, 4}, {0, 0, 4, 2}), first}),
              F32({1, 1, 2, 1}, {2.5, 4.5}));
  CheckTensor(Evaluated(RoiPool{kLargestPixel, 2, 1}, {x, F32({1, 4}, {0, 0, 1.4, 3}), first}),
              F32({1, 2, 1, 1}, {5, 13}));
  CheckFails(Op(RoiPool{}).Evaluate({x, F32({1, 4}, {0, 0, 1e30, 1}), first}), "box 0");
  CheckFails(Op(RoiPool{}).Evaluate({x, F32({1, 4}, {0, 0, 1, 1}), I64({1}, {1})}),
             "index 1 is out of range");
}

}  // namespace
}  // namespace omlite::ops
