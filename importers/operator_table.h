#pragma once

#include <map>
#include <span>
#include <string_view>

#include "omlite/importers/context.h"

namespace omlite::importer {

/// Adds one node's work to the graph, and gives its outputs in order. It may leave off, or give kOmitted for,
/// those that are not wanted.
using Handler = Values (*)(Context& c);

/// For a handler that takes more than one step of arithmetic: 16-bit floats are only how its inputs and
/// outputs are stored. One step needs no such care, since every kernel computes in f32 or wider, and neither
/// does the bias of a product, whose weights should stay small.
template <Handler kHandler>
Values InF32(Context& c) {
  return c.RunInF32(kHandler);
}

/// An operator of one domain, from its opset `since` to the newest.
struct Row {
  std::string_view type;
  int64_t since = 1;
  Handler handler = nullptr;  ///< Null if the operator is refused; `note` then says why.
  std::string_view note;      ///< Its limits, for docs/operators.md.
};

using Rows = std::span<const Row>;

// The families, each in its own file under rows/ and listed in operator_table.cc.
Rows AttentionRows();
Rows CastRows();
Rows ConstantRows();
Rows ControlFlowRows();
Rows ConvolutionRows();
Rows DeconvolutionRows();
Rows EinsumRows();
Rows ElementwiseRows();
Rows IndexingRows();
Rows MatrixRows();
Rows NormalizationRows();
Rows PackedWeightRows();
Rows PackingRows();
Rows PadRows();
Rows QuantizationRows();
Rows RandomRows();
Rows RecurrentRows();
Rows ReductionRows();
Rows RefusedRows();
Rows ResizeRows();
Rows RetiredRows();
Rows SamplingRows();
Rows SequenceRows();
Rows ShapeRows();
Rows SignalRows();
Rows SizedByDataRows();
Rows StatisticsRows();

// com.microsoft, under contrib/.
Rows BlockQuantizedRows();
Rows DynamicQuantizedRows();
Rows FusedRows();
Rows GroupQueryRows();
Rows LayerRows();
Rows MultiHeadRows();
Rows QLinearRows();

// ai.onnx.ml, under ml/.
Rows FeatureRows();
Rows LinearRows();
Rows TreeRows();

// ai.onnx.preview.
Rows PreviewRows();

using RowIndex = std::map<std::string_view, const Row*>;

/// By domain. ONNX's default domain is the empty one.
const std::map<std::string_view, RowIndex>& AllRows();
/// Null if there is none.
const Row* FindRow(std::string_view type, std::string_view domain = "");

}  // namespace omlite::importer
