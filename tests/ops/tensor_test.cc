#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/copy.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/scatter.h"
#include "omlite/ops/tensor/views.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"

namespace omlite::ops {
namespace {

using namespace test;
using enum DataType;

TEST_CASE("Transpose is right across tile edges, for every element size") {
  for (const DataType type : {kU8, kI16, kF32, kI64}) {
    Numbers wanted;
    for (int c = 0; c < 33; ++c) {
      for (int b = 0; b < 35; ++b) {
        for (int a = 0; a < 2; ++a) wanted.push_back((((a * 35) + b) * 33) + c);
      }
    }
    CHECK(Evaluated(Transpose{{2, 1, 0}}, {Counting({2, 35, 33}, type)}) ==
          Literal(type, {33, 35, 2}, wanted));
  }
  CheckFails(Transpose{{0, 0}}.Infer({{kF32, {2, 2}}}), "each axis of f32[2,2] once");
}

TEST_CASE("Slice steps both ways, and is a view only forwards") {
  const Slice backwards{{1, 3}, {1, 2}, {INT64_MIN, -2}};
  CheckTensor(Evaluated(backwards, {Counting({2, 4})}), F32({1, 2}, {7, 5}));
  CHECK(!backwards.View(Layout::Dense({2, 4})));
  CHECK(Slice{{1, 1}, {1, 2}, {-1, 2}}.View(Layout::Dense({2, 4}))->SameAs({{1, 2}, {0, 2}, 5}));
  CheckTensor(Evaluated(Slice{{9}, {0}, {1}}, {Counting({2})}), F32({0}, {}));
  CheckFails(Slice{{1}, {2}, {INT64_MAX}}.Infer({{kF32, {4}}}), "do not fit axis 0");
}

TEST_CASE("Reshape, Broadcast and Copy keep the elements") {
  CheckTensor(Evaluated(Reshape{{3, 2}}, {Counting({6})}), Counting({3, 2}));
  CheckTensor(Evaluated(Broadcast{{2, 2, 2}}, {Counting({2, 1})}), F32({2, 2, 2}, {0, 0, 1, 1, 0, 0, 1, 1}));
  CheckTensor(Evaluated(Copy{}, {Counting({4, 5})}), Counting({4, 5}));
  CheckFails(Reshape{{-1, -6}}.Infer({{kF32, {6}}}), "negative");
  CheckFails(Broadcast{{1}}.Infer({{kF32, {6}}}), "does not broadcast");
  const CpuCall into_column = StridedCopy(Layout::Dense({2}), {{2}, {2}, 1});
  CheckTensor(Must(RunOnCpu(into_column, {F32({2}, {7, 8})}, {{kF32, {4}}}))[0], F32({4}, {0, 7, 0, 8}));
}

TEST_CASE("Concat joins parts, empty ones included") {
  CheckTensor(Evaluated(Concat{1}, {Counting({2, 2}), F32({2, 0}, {}), F32({2, 1}, {8, 9})}),
              F32({2, 3}, {0, 1, 8, 2, 3, 9}));
  CheckFails(Concat{1}.Infer({{kF32, {2, 2}}, {kF32, {2}}}), "cannot join f32[2,2] and f32[2]");
}

TEST_CASE("indices may be negative, but not out of range") {
  const Tensor x = Counting({2, 3});
  CheckTensor(Evaluated(Gather{1}, {x, I64({2}, {-1, 0})}), F32({2, 2}, {2, 0, 5, 3}));
  CheckTensor(Evaluated(Gather{0}, {x, Literal(kI32, {}, {1})}), F32({3}, {3, 4, 5}));
  CheckTensor(Evaluated(GatherElements{0}, {x, I64({1, 2}, {-1, 0})}), F32({1, 2}, {3, 1}));
  CheckFails(Op(Gather{1}).Evaluate({x, I64({}, {-4})}), "index -4 is out of range for an axis of size 3");
  CheckFails(Op(GatherElements{0}).Evaluate({x, I64({1, 1}, {2})}), "index 2 is out of range");
}

TEST_CASE("ScatterElements replaces or combines, by element or by row") {
  using enum ScatterElements::Kind;
  const Tensor x = Counting({2, 2});
  const Tensor updates = F32({2, 2}, {10, 20, 30, 40});
  CheckTensor(Evaluated(ScatterElements{1}, {x, I64({2, 2}, {1, 0, 0, 0}), updates}),
              F32({2, 2}, {20, 10, 40, 3}));
  CheckTensor(Evaluated(ScatterElements{0, kSum}, {x, I64({2, 1}, {1, -1}), updates}),
              F32({2, 2}, {0, 1, 42, 63}));
  CheckFails(ScatterElements{}.Infer({x.type(), {kI64, {1, 3}}, {kF32, {1, 3}}}),
             "no larger except along axis 0");
}

}  // namespace
}  // namespace omlite::ops
