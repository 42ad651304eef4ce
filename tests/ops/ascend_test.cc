// Kernels as a plug-in's author writes them.

#include "omlite/ops/builder/ascend.h"

#include "omlite/backend/isa/assembler.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/kernel_run.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

using namespace ops;
using namespace ops::ascend;

/// The meaning of `reference`, with another tile program.
struct Rewritten {
  static constexpr std::string_view kName = "Rewritten";
  Op reference;
  void (*write)(KernelBuilder&);

  Result<ValueTypes> Infer(const ValueTypes& inputs) const { return reference.Infer(inputs); }
  Result<Tensors> Evaluate(const Tensors& inputs) const { return reference.Evaluate(inputs); }
  static Status RunsOnCore(const Usage& /*use*/) { return Ok(); }
  void Emit(KernelBuilder& k) const { write(k); }
};

Result<Kernel> BuildOnOneRow(void (*write)(KernelBuilder&)) {
  const TensorType row = {DataType::kF32, {1, 8}};
  return BuildKernel(Rewritten{Elementwise{Function::kAbs}, write}, {StagedProfile(), {row}, {row}},
                     {Layout::Dense(row.shape), Layout::Dense(row.shape)});
}

void WriteQueuedProduct(KernelBuilder& k) {
  TQue a1(k, TPosition::kA1), b1(k, TPosition::kB1), a2(k, TPosition::kA2), b2(k, TPosition::kB2);
  TQue co1(k, TPosition::kCo1);
  const Tile result = k.output().Matrix();
  const LocalTensor c = co1.AllocTensor(DataType::kF32, result.rows, result.cols);
  k.ForParts(k.input(0).shape()[1], 16, [&](const Range& depth) {
    std::array operands = {k.input(0).Matrix().Cols(depth), k.input(1).Matrix().Rows(depth)};
    size_t hop = 0;
    for (TQue* queue : {&a1, &b1, &a2, &b2}) {
      Tile& operand = operands[hop % 2];
      const LocalTensor next = queue->AllocTensor(DataType::kF32, operand.rows, operand.cols);
      DataCopy(k, next, operand);
      queue->EnQue(next);
      if (hop++ >= 2) (queue == &a2 ? a1 : b1).FreeTensor(operand);
      operand = queue->DeQue();
    }
    Mmad(k, c, operands[0], operands[1], depth.first);
    a2.FreeTensor(operands[0]);
    b2.FreeTensor(operands[1]);
  });
  co1.EnQue(c);
  DataCopy(k, result, co1.DeQue());
  co1.FreeTensor(c);
}

template <bool kWithBarrier>
void WriteWithManualFlags(KernelBuilder& k) {
  k.UseManualBarriers();
  const LocalTensor tile = k.Temporary(isa::Space::kUb, DataType::kF32, 1, 8);
  DataCopy(k, tile, k.input(0).Matrix());
  k.SetFlag(isa::Pipe::kMte2, isa::Pipe::kVector, 0);
  k.WaitFlag(isa::Pipe::kMte2, isa::Pipe::kVector, 0);
  k.Issue(isa::Opcode::kTNeg, {tile, tile});
  if (kWithBarrier) k.PipeBarrier(isa::Pipe::kVector);
  k.Issue(isa::Opcode::kTAbs, {tile, tile});
  k.Order(isa::Pipe::kVector, isa::Pipe::kMte3);
  DataCopy(k, k.output().Matrix(), tile);
}

TEST_CASE("queues order a product for any number of steps") {
  for (const int64_t depth : {5, 32, 40, 100}) {
    CheckKernel({Rewritten{MatMul{}, WriteQueuedProduct}, {Noise({13, depth}), Noise({depth, 20})}},
                StagedProfile());
  }
}

TEST_CASE("with manual flags, the builder adds nothing") {
  CheckKernel({Rewritten{Elementwise{Function::kAbs}, WriteWithManualFlags<true>}, {Noise({1, 8})}});
  const Kernel kernel = Must(BuildOnOneRow(WriteWithManualFlags<false>));
  CHECK(Disassemble(Must(isa::Program::Decode(kernel.bytecode))).find("pipe_barrier") == std::string::npos);
}

TEST_CASE("a misused queue fails the build") {
  CheckFails(BuildOnOneRow([](KernelBuilder& k) { TQue(k, TPosition::kVecIn).DeQue(); }),
             "DeQue is out of turn");
  CheckFails(BuildOnOneRow([](KernelBuilder& k) { TQue(k, TPosition::kVecIn, 3); }), "1 or 2 buffers");
  CheckFails(BuildOnOneRow([](KernelBuilder& k) {
               for (int queue = 0; queue < 4; ++queue) TQue(k, TPosition::kVecIn);
             }),
             "more than 6 flags");
}

}  // namespace
}  // namespace omlite::test
