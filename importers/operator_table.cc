#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

RowIndex IndexRows() {
  const Rows families[] = {
      AttentionRows(),  //
      CastRows(),      ConstantRows(),     ControlFlowRows(), ConvolutionRows(), DeconvolutionRows(),
      EinsumRows(),    ElementwiseRows(),  IndexingRows(),    MatrixRows(),      NormalizationRows(),
      PadRows(),       QuantizationRows(), RandomRows(),      RecurrentRows(),   ReductionRows(),
      RefusedRows(),   ResizeRows(),       SamplingRows(),    SequenceRows(),    ShapeRows(),
      SignalRows(),    SizedByDataRows(),  StatisticsRows(),
  };
  RowIndex index;
  for (const Rows family : families) {
    for (const Row& row : family) OMLITE_ASSERT(index.emplace(row.type, &row).second);
  }
  return index;
}

}  // namespace

const RowIndex& AllRows() {
  static const RowIndex kIndex = IndexRows();
  return kIndex;
}

const Row* FindRow(std::string_view type) {
  const auto found = AllRows().find(type);
  return found == AllRows().end() ? nullptr : found->second;
}

}  // namespace omlite::importer
