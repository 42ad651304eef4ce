#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

RowIndex IndexRows(std::initializer_list<Rows> families) {
  RowIndex index;
  for (const Rows family : families) {
    for (const Row& row : family) OMLITE_ASSERT(index.emplace(row.type, &row).second);
  }
  return index;
}

}  // namespace

const std::map<std::string_view, RowIndex>& AllRows() {
  static const std::map<std::string_view, RowIndex> kDomains = {
      {"", IndexRows({AttentionRows(),   CastRows(),          ConstantRows(),      ControlFlowRows(),
                      ConvolutionRows(), DeconvolutionRows(), EinsumRows(),        ElementwiseRows(),
                      IndexingRows(),    MatrixRows(),        NormalizationRows(), PackedWeightRows(),
                      PackingRows(),     PadRows(),           QuantizationRows(),  RandomRows(),
                      RecurrentRows(),   ReductionRows(),     RefusedRows(),       ResizeRows(),
                      RetiredRows(),     SamplingRows(),      SequenceRows(),      ShapeRows(),
                      SignalRows(),      SizedByDataRows(),   StatisticsRows()})},
      {"ai.onnx.ml", IndexRows({FeatureRows(), LinearRows(), TreeRows()})},
      {"ai.onnx.preview", IndexRows({PreviewRows()})},
      {"com.microsoft", IndexRows({BlockQuantizedRows(), DynamicQuantizedRows(), FusedRows(),
                                   GroupQueryRows(), LayerRows(), MultiHeadRows(), QLinearRows()})},
  };
  return kDomains;
}

const Row* FindRow(std::string_view type, std::string_view domain) {
  const auto rows = AllRows().find(domain);
  if (rows == AllRows().end()) return nullptr;
  const auto found = rows->second.find(type);
  return found == rows->second.end() ? nullptr : found->second;
}

}  // namespace omlite::importer
