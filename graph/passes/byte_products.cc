// Products of two matrices of bytes that only the run knows, for which the weights cannot be packed.

#include "omlite/backend/profiles/profile.h"
#include "omlite/graph/passes/pass.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

/// So many terms of at most 255 * 255 are added exactly in f32, in any order.
constexpr int64_t kExactTerms = 256;
constexpr int64_t kMostParts = 64;

MaybePatch MultiplyBytesAsFloats(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto matmul = site.As<ops::MatMul>();
  if (!matmul || !site.profile.in_place || !matmul.op->epilogue.steps.empty() ||
      BitsOf(graph.type(matmul.inputs[0]).dtype) != 8 || graph.type(matmul.output).dtype != DataType::kI32 ||
      CheckRunsOnCore(*matmul.op, graph.UsageOf(site.id, site.profile)))
    return std::nullopt;
  const Dim depth = graph.shape(matmul.inputs[0]).back();
  if (depth.high() == 0 || depth.high() > kExactTerms * kMostParts) return std::nullopt;

  Patch patch(graph);
  const auto cast = [&](Value x, DataType to) {
    return patch.Add(ops::Elementwise{ops::Function::kCast, to}, {x});
  };
  Values factors{cast(matmul.inputs[0], DataType::kF32), cast(matmul.inputs[1], DataType::kF32)};
  if (const auto zero = static_cast<float>(matmul.op->zero_point); zero != 0)
    factors[0] =
        patch.Add(ops::Elementwise{ops::Function::kSub}, {factors[0], patch.Constant(Tensor::Scalar(zero))});
  Value total{};
  for (int64_t first = 0; first < depth.high(); first += kExactTerms) {
    Values parts;
    for (const Value factor : factors) {
      const Dims shape = patch.type(factor).shape;
      ops::Slice slice{Dims(shape.size()), shape, Ints(shape.size(), 1)};
      const size_t axis = shape.size() - 1 - parts.size();
      slice.starts[axis] = Min(first, depth);
      slice.sizes[axis] = Min(Max(depth - first, 0), kExactTerms);
      parts.push_back(patch.Add(slice, {factor}));
    }
    if (!patch.RunsOnCore(ops::MatMul{}, parts, site.profile)) return std::nullopt;
    const Value sums = cast(patch.Add(ops::MatMul{}, parts), DataType::kI32);
    total = first == 0 ? sums : patch.Add(ops::Elementwise{ops::Function::kAdd}, {sums, total});
  }
  return site.Finish(std::move(patch), total);
}

constexpr Rule kByteRules[] = {{"bytes multiplied as floats", MultiplyBytesAsFloats}};

}  // namespace

const Pass kByteProducts = {"byte-products",
                            "multiplies two run-time matrices of bytes exactly, in parts of f32", kByteRules};

}  // namespace omlite::passes
