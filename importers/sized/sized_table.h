#pragma once

// Handlers for nodes with an operand or a result that is sized by data. Most give the operator's ordinary
// handler the padded tensors, and work out the result's extents. An operator with no row here refuses such
// operands.

#include "omlite/importers/extents.h"
#include "omlite/importers/operator_table.h"

namespace omlite::importer {

struct SizedRow {
  std::string_view type;
  Handler handler = nullptr;
  std::string_view note;  ///< Its limits, for docs/operators.md.
  /// Inputs that decide the result's shape, as bits. The row also applies if one of them is not a constant.
  unsigned sizing_inputs = 0;
};

using SizedRows = std::span<const SizedRow>;

SizedRows SizedComputeRows();
SizedRows SizedIndexingRows();
SizedRows SizedShapeRows();

/// Null if there is none.
const SizedRow* FindSizedRow(std::string_view type);
/// The row's own handler, or the one for sizes from data if the node needs it.
Handler ChooseHandler(const Row& row, const Context::Use& use, const Workspace& workspace);

/// Runs the operator's ordinary handler on the context's inputs as they now are.
Values RunStatic(Context& c);
/// Input `index`, which becomes its padded tensor in the context.
Sized Unwrap(Context& c, size_t index);
/// Gives each result the same extents.
Values CloseAll(Context& c, Values results, const Extents& extents);
/// Refuses if one of the axes [from, to) has an extent.
void RequireStatic(const Builder& b, const Sized& x, int64_t from, int64_t to);

}  // namespace omlite::importer
