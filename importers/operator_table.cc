#include "omlite/importers/operator_table.h"

#include <map>

namespace omlite::importer {
namespace {

using RowIndex = std::map<std::string_view, const Row*>;

RowIndex IndexRows() {
  const Rows families[] = {
      AttentionRows(),  //
      CastRows(),         ConstantRows(),  ConvolutionRows(), DeconvolutionRows(), EinsumRows(),
      ElementwiseRows(),  IndexingRows(),  MatrixRows(),      NormalizationRows(), PadRows(),
      QuantizationRows(), RecurrentRows(), ReductionRows(),   RefusedRows(),       ResizeRows(),
      SamplingRows(),     ShapeRows(),     SignalRows(),      StatisticsRows(),
  };
  RowIndex index;
  for (const Rows family : families) {
    for (const Row& row : family) OMLITE_ASSERT(index.emplace(row.type, &row).second);
  }
  return index;
}

const RowIndex& AllRows() {
  static const RowIndex kIndex = IndexRows();
  return kIndex;
}

}  // namespace

const Row* FindRow(std::string_view type) {
  const auto found = AllRows().find(type);
  return found == AllRows().end() ? nullptr : found->second;
}

}  // namespace omlite::importer
