// Holds the cycle model to the times that PTO's fp16 GEMM and convolution kernels take on an A3.

#include <cmath>
#include <functional>

#include "omlite/backend/aicore/cycle_model.h"
#include "omlite/backend/profiles/profile_file.h"
#include "omlite/ops/builder/ascend.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/tests/support/check.h"

namespace omlite::test {
namespace {

using namespace ops;
using namespace ops::ascend;

constexpr DataType kHalf = DataType::kF16;

/// `emit` writes the kernel, whose last tensor is its output.
aicore::TaskEstimate EstimateOnA3(const Types& tensors, const std::function<void(KernelBuilder&)>& emit) {
  const Profile profile = Must(LoadProfile("a2a3"));
  const Usage use{profile, {tensors.begin(), tensors.end() - 1}, {tensors.back()}};
  std::vector<Layout> layouts;
  for (const TensorType& type : tensors) layouts.push_back(Layout::Dense(type.shape));
  KernelBuilder k(use, layouts);
  emit(k);
  const Kernel kernel = Must(k.Finish());
  std::vector<aicore::Placement> slots;
  slots.reserve(kernel.slots.size());
  for (const Binding& slot : kernel.slots)
    slots.push_back({static_cast<int64_t>(slot.operand) << 32, tensors[slot.operand].bytes()});
  return Must(aicore::CycleModel(profile).Estimate(Must(isa::Program::Decode(kernel.bytecode)),
                                                   kernel.blocks.value(), slots));
}

void CheckEstimate(const std::string& name, const Types& tensors,
                   const std::function<void(KernelBuilder&)>& emit, double measured_ms, double tolerance) {
  const aicore::TaskEstimate estimate = EstimateOnA3(tensors, emit);
  const double ms = estimate.cycles / 1.8e6;
  const auto percent = [&](isa::Pipe pipe) {
    return std::lround(100 * estimate.busy[Index(pipe)] / estimate.cycles);
  };
  MESSAGE(name, ": ", ms, " ms against ", measured_ms, "; busy m ", percent(isa::Pipe::kCube), ", mte1 ",
          percent(isa::Pipe::kMte1), ", mte2 ", percent(isa::Pipe::kMte2), ", fix ",
          percent(isa::Pipe::kFix));
  CHECK(std::abs((ms / measured_ms) - 1) <= tolerance);
}

/// Both published kernels give each of 4 x 6 cores 1536 x 1024 results, in blocks of 128 x 256.
struct PublishedTiling {
  int64_t loads, steps_in_load, step;
  std::function<Tile(const Range& rows, const Scalar& load)> left;
  std::function<Tile(const Range& cols, const Scalar& load)> right;
  std::function<void(const LocalTensor& l0a, const LocalTensor& l1, const Range& rows, const Range& depth)>
      extract;

  void Emit(KernelBuilder& k) const {
    TQue a1(k, TPosition::kA1), b1(k, TPosition::kB1), a2(k, TPosition::kA2), b2(k, TPosition::kB2);
    TQue co1(k, TPosition::kCo1, 1);
    const auto pass = [&](TQue& queue, const Tile& source) {
      const LocalTensor tile = queue.AllocTensor(kHalf, source.rows, source.cols);
      DataCopy(k, tile, source);
      queue.EnQue(tile);
      return queue.DeQue();
    };
    const Scalar core = k.BlockIndex(24);
    k.For(12 * 4, [&](const Scalar& block) {
      const Range rows = {(core % 4 * 1536) + (block / 4 * 128), 128};
      const Range cols = {(core / 4 * 1024) + (block % 4 * 256), 256};
      const LocalTensor c = co1.AllocTensor(DataType::kF32, 128, 256);
      k.For(loads, [&](const Scalar& load) {
        const LocalTensor a = pass(a1, left(rows, load));
        const LocalTensor b = pass(b1, right(cols, load));
        k.ForParts(steps_in_load * step, step, [&](const Range& depth) {
          const LocalTensor l0a = a2.AllocTensor(kHalf, 128, step);
          extract(l0a, a, rows, depth);
          a2.EnQue(l0a);
          const LocalTensor l0b = pass(b2, b.Rows(depth));
          Mmad(k, c, a2.DeQue(), l0b, load + depth.first);
          a2.FreeTensor(l0a);
          b2.FreeTensor(l0b);
        });
        a1.FreeTensor(a);
        b1.FreeTensor(b);
      });
      co1.EnQue(c);
      k.Issue(isa::Opcode::kTStoreCvt, {k.output().Matrix().Part(rows, cols), co1.DeQue(), {}}, {0});
      co1.FreeTensor(c);
    });
  }
};

void EmitPublishedGemm(KernelBuilder& k) {
  PublishedTiling{24,
                  4,
                  64,
                  [&](const Range& rows, const Scalar& load) {
                    return k.input(0).Matrix().Part(rows, {load * 256, 256});
                  },
                  [&](const Range& cols, const Scalar& load) {
                    return k.input(1).Matrix().Part(cols, {load * 256, 256}).Transposed();
                  },
                  [&](const Tile& l0a, const Tile& l1, const Range&, const Range& depth) {
                    DataCopy(k, l0a, l1.Cols(depth));
                  }}
      .Emit(k);
}

/// The image is NC1HWC0, 16 by 96 pixels; a load takes 16 channels of the 4 rows that a block's windows
/// touch.
void EmitPublishedConv(KernelBuilder& k) {
  const auto top_of = [](const Range& rows) { return Min(Max((rows.first % 1536 / 96) - 1, 0), 12); };
  PublishedTiling{32,
                  3,
                  48,
                  [&](const Range& rows, const Scalar& load) {
                    return k.input(0).Matrix({rows.first / 1536, load}).Rows({top_of(rows) * 96, 4 * 96});
                  },
                  [&](const Range& cols, const Scalar& load) { return k.input(1).Matrix({load}).Cols(cols); },
                  [&](const Tile& l0a, const Tile& l1, const Range& rows, const Range& depth) {
                    k.Issue(isa::Opcode::kTImg2Col, {l0a, l1},
                            {96, 96, 3, 3, 1, 1, 1, 1, top_of(rows) + 1, 1, rows.first % 1536, depth.first});
                  }}
      .Emit(k);
}

TEST_CASE("with the published tiling, estimates are within 10% of an A3's times") {
  const TensorType square = {kHalf, {6144, 6144}};
  CheckEstimate("GEMM 6144", {square, square, {DataType::kF32, square.shape}}, EmitPublishedGemm, 1.5060,
                0.1);
  CheckEstimate("conv 512", {{kHalf, {4, 32, 1536, 16}}, {kHalf, {32, 144, 6144}}, square}, EmitPublishedConv,
                1.0979, 0.1);
}

TEST_CASE("a patch embedding loads each image row once for each column of tiles") {
  const Types tensors = {{DataType::kF32, {1, 224, 224, 3}},
                         {DataType::kF32, {16, 16, 3, 384}},
                         {DataType::kF32, {1, 14, 14, 384}}};
  const auto estimate =
      EstimateOnA3(tensors, [](KernelBuilder& k) { Conv{.window = {.strides = {16, 16}}}.Emit(k); });
  CHECK(estimate.global_bytes < 12 * (tensors[0].bytes() + tensors[1].bytes()));
}

TEST_CASE("with the compiler's tiling, estimates are within 25% of an A3's times") {
  for (const auto& [size, ms] : {std::pair{1536, 0.0388}, {6144, 1.5060}, {7680, 3.1680}}) {
    const TensorType square = {kHalf, {size, size}};
    CheckEstimate(
        "GEMM " + std::to_string(size), {square, square, square}, [](KernelBuilder& k) { MatMul{}.Emit(k); },
        ms, 0.25);
  }
  struct Row {
    int64_t in, height, width, out;
    double ms;
  };
  for (const Row& row : {Row{128, 8, 48, 1536, 0.0322},
                         {384, 12, 96, 4608, 0.4709},
                         {512, 16, 96, 6144, 1.0979},
                         {640, 15, 128, 7680, 2.1312}}) {
    const Types tensors = {{kHalf, {4, row.height, row.width, row.in}},
                           {kHalf, {3, 3, row.in, row.out}},
                           {kHalf, {4, row.height, row.width, row.out}}};
    CheckEstimate(
        "conv " + std::to_string(row.in), tensors,
        [](KernelBuilder& k) { Conv{.window = {.pads_before = {1, 1}, .pads_after = {1, 1}}}.Emit(k); },
        row.ms, 0.25);
  }
}

}  // namespace
}  // namespace omlite::test
