#include "omlite/importers/operator_table.h"

#include <map>

namespace omlite::importer {
namespace {

using RowIndex = std::map<std::string_view, const Row*>;

RowIndex IndexRows() {
  const Rows families[] = {
      CastRows(),  //
      ConstantRows(), ConvolutionRows(),  ElementwiseRows(), MatrixRows(),  NormalizationRows(),
      PadRows(),      QuantizationRows(), ReductionRows(),   RefusedRows(), ShapeRows(),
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
