#include <algorithm>

#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/tensor/gather.h"

namespace omlite::ops {
namespace {

/// [outer, middle, inner], where outer and inner are the data's sizes before and after `axis`.
Dims AroundAxis(const Dims& data, int64_t axis, const Dims& shape) {
  const size_t inner_rank = data.size() - axis - 1;
  return {Product(std::span(data).first(axis)),
          Product(std::span(shape).subspan(axis, shape.size() - axis - inner_rank)),
          Product(std::span(data).last(inner_rank))};
}

}  // namespace

Status Gather::RunsOnCore(const Usage& use) const { return RequireTileable(use); }

bool Gather::Accepts(const Usage& use, size_t operand, const Layout& layout) const {
  if (operand == 1) return layout.Reshaped({Product(layout.shape), 1}).has_value();
  return AsRows(layout, AroundAxis(use.inputs[0].shape, axis, layout.shape)).has_value();
}

void Gather::Emit(KernelBuilder& k) const {
  const auto around = [&](const GlobalTensor& tensor) {
    return tensor.With(*tensor.layout.Reshaped(AroundAxis(k.input(0).dims(), axis, tensor.dims())));
  };
  const GlobalTensor table = around(k.input(0));
  const GlobalTensor result = around(k.output());
  const Dims& shape = result.dims();
  const Tile indices = k.input(1).With(*k.input(1).layout.Reshaped({shape[1], 1})).Matrix();
  const TileSize size = FitTile(shape[1], shape[2],
                                VectorTileElements(k, 1, 0) * 4 / std::max<int64_t>(SizeOf(table.dtype), 4));
  const Dim cycles = shape[0] * shape[1] * (20 + FloorDiv(shape[2], 4));
  k.Parallel({shape[0], CeilDiv(shape[1], size.rows), CeilDiv(shape[2], size.cols)}, cycles,
             [&](const Scalars& index) {
               const Range rows = PartOf(shape[1], size.rows, index[1]);
               const Range cols = PartOf(shape[2], size.cols, index[2]);
               GatherRows(k, result.Matrix({index[0]}).Part(rows, cols), table.Matrix({index[0]}).Cols(cols),
                          indices.Rows(rows));
             });
}

}  // namespace omlite::ops
