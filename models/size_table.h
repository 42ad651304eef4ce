#pragma once

// A plan's open sizes, as a table that a session works out from first entry to last.

#include <cstdint>
#include <span>
#include <string_view>

#include "omlite/base/heap_array.h"
#include "omlite/base/size_operation.h"
#include "omlite/models/tensor_info.h"

namespace omlite::om {

/// A position in the table: that of a variable, or the number of variables plus that of a step.
using SizeEntry = uint32_t;
using SizeEntries = std::span<const SizeEntry>;

struct SizeStep {
  SizeOperation operation = SizeOperation::kConstant;
  int64_t left = 0;  ///< A constant's value, or an earlier entry.
  SizeEntry right = 0;
};

/// See the schema's Growth.
struct Growth {
  int64_t capacity = 0;
  SizeEntry variable = 0;
  SizeEntry next = 0;
};

/// Where things are in a task's entries. Those for each operand are its offset and its bytes.
inline constexpr size_t kMacsEntry = 0;
inline constexpr size_t kBlocksEntry = 1;
inline constexpr size_t kFirstOperandEntry = 2;

struct SizeTable {
  HeapArray<DimensionInfo> variables;  ///< Those of the inputs, and then those from data.
  size_t input_variables = 0;
  HeapArray<SizeStep> steps;
  HeapArray<bool> from_data;  ///< For each entry.

  size_t size() const { return from_data.size(); }
  bool IsInputVariable(SizeEntry entry) const { return entry < input_variables; }
  std::span<const DimensionInfo> dimensions() const { return {variables.data(), input_variables}; }
};

}  // namespace omlite::om
