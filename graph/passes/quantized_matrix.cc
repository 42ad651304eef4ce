#include "omlite/graph/passes/quantized_matrix.h"

#include <algorithm>
#include <numeric>

#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

/// Element (row, col) of the matrix is element rows[row] + cols[col] of the Dequantize's result.
struct Places {
  Ints rows;
  Ints cols;
};

std::optional<Places> PlacesOf(const Dataflow& graph, const DequantizedWeights& weights) {
  std::optional<Layout> layout = Layout::Dense(graph.shape(weights.call.output));
  size_t casts = 0;
  for (const NodeId id : weights.steps) {
    // Only the type that the product has may round the weights.
    if (const Call cast = graph.As<ops::Elementwise>(id)) {
      if (++casts > 1 || !ops::IsHalf(cast.op->to)) return std::nullopt;
    } else if (layout = graph.node(id).op.View(*layout); !layout) {
      return std::nullopt;
    }
  }
  const Dims& shape = layout->shape;
  const size_t rank = shape.size();
  if (rank < 2 || !shape.is_fixed() || !layout->offset.is_fixed() || Product(shape) == 0 ||
      Product(std::span(shape).first(rank - 2)) != 1)
    return std::nullopt;
  const auto along = [&](size_t axis, int64_t first) {
    Ints places(shape[axis].value());
    for (int64_t& place : places) place = std::exchange(first, first + layout->strides[axis].value());
    return places;
  };
  return Places{along(rank - 2, layout->offset.value()), along(rank - 1, 0)};
}

/// For an operand that broadcasts to `shape`. Nothing if adding the places of a row and a column could carry
/// from one axis of it into another.
std::optional<ops::MatrixSource> SourceOf(const Tensor& operand, const Shape& shape, const Places& places) {
  const Ints strides = Layout::Dense(operand.shape()).Broadcast(shape).strides.fixed();
  Ints reach(shape.size());
  const auto convert = [&](Ints list) {
    Ints most(shape.size());
    for (int64_t& place : list) {
      int64_t rest = std::exchange(place, 0);
      for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
        place += rest % shape[axis] * strides[axis];
        most[axis] = std::max(most[axis], rest % shape[axis]);
      }
    }
    std::ranges::transform(reach, most, reach.begin(), std::plus());
    return list;
  };
  ops::MatrixSource source{operand, convert(places.rows), convert(places.cols)};
  return std::ranges::equal(reach, shape, std::less()) ? std::optional(std::move(source)) : std::nullopt;
}

/// The most rows of a block in which neither parameter changes, or 0.
int64_t BlockRows(const Ints& scales, const Ints& zeros) {
  using isa::BlockFormat;
  int64_t period = 0;
  for (int64_t row = 1; row < std::ssize(scales); ++row) {
    if (scales[row] != scales[row - 1] || zeros[row] != zeros[row - 1]) period = std::gcd(period, row);
  }
  if (period == 0) {
    // Any block would do. A short one that divides the depth wastes less than a long one with padding.
    const int64_t depth = RoundUp(std::ssize(scales), BlockFormat::kLeastRows);
    period = depth <= BlockFormat::kMostRows || depth % 32 == 0 ? depth : 64;
  }
  int64_t rows = BlockFormat::kMostRows;
  while (rows > 0 && period % rows != 0) rows -= BlockFormat::kLeastRows;
  return rows;
}

}  // namespace

Call DequantizedConstant(const Dataflow& graph, Value value) {
  const Call call = CallOf(graph, value, Function::kDequantize);
  const auto known = [&](Value input) { return graph.constant(input) != nullptr; };
  return call && std::ranges::all_of(call.inputs, known) ? call : Call{};
}

bool IsViewOrCast(const Dataflow& graph, NodeId id) {
  const Call call = graph.As<ops::Elementwise>(id);
  return (call && call.op->function == Function::kCast) || graph.As<ops::Reshape>(id) ||
         graph.As<ops::Transpose>(id) || graph.As<ops::Slice>(id);
}

std::optional<DequantizedWeights> DequantizedWeightsOf(const Dataflow& graph, Value value) {
  DequantizedWeights weights;
  for (auto id = graph.info(value).producer;
       id && weights.steps.size() < kMaxStepsToProduct && IsViewOrCast(graph, *id);
       id = graph.info(value).producer) {
    weights.steps.insert(weights.steps.begin(), *id);
    value = graph.node(*id).inputs[0];
  }
  weights.call = DequantizedConstant(graph, value);
  return weights.call ? std::optional(std::move(weights)) : std::nullopt;
}

std::optional<PackedMatrix> PackMatrix(const Dataflow& graph, const DequantizedWeights& weights,
                                       bool transposed) {
  std::optional<Places> places = PlacesOf(graph, weights);
  const auto operand = [&](size_t input) -> const Tensor& {
    return *graph.constant(weights.call.inputs[input]);
  };
  if (!places || SizeOf(operand(0).dtype()) != 1 || !IsFinite(operand(1))) return std::nullopt;
  if (transposed) std::swap(places->rows, places->cols);
  const Shape shape = graph.shape(weights.call.output).fixed();
  const auto levels = SourceOf(operand(0), shape, *places);
  if (!levels) return std::nullopt;
  const ops::MatrixSource scales = *SourceOf(operand(1), shape, *places);
  const ops::MatrixSource zeros = *SourceOf(operand(2), shape, *places);

  isa::BlockFormat format{BitsOf(operand(0).dtype()) > 4 ? 8 : 4, BlockRows(scales.rows, zeros.rows)};
  const auto middle =
      static_cast<std::byte>(IsSignedInteger(operand(0).dtype()) ? 0 : 1 << (format.bits - 1));
  format.has_zeros = std::ranges::any_of(operand(2).bytes(), [&](std::byte zero) { return zero != middle; });
  if (!format.is_valid()) return std::nullopt;
  const ops::Packing packing{format, std::ssize(places->rows), std::ssize(places->cols)};
  return PackedMatrix{packing, PackBlocks(packing, *levels, scales, zeros)};
}

}  // namespace omlite::passes
