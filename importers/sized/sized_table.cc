#include "omlite/importers/sized/sized_table.h"

#include <map>

namespace omlite::importer {
namespace {

Values Pointwise(Context& c) {
  std::vector<Sized> operands;
  for (size_t i = 0; i < c.input_count(); ++i) {
    if (c.has_input(i)) operands.push_back(Open(c, c.input(i)));
  }
  const Extents extents = Align(c, operands);
  for (size_t i = 0, next = 0; i < c.input_count(); ++i) {
    if (c.has_input(i)) c.ReplaceInput(i, operands[next++].padded);
  }
  return CloseAll(c, RunStatic(c), extents);
}

std::map<std::string_view, SizedRow> IndexSizedRows() {
  std::map<std::string_view, SizedRow> index;
  for (const Row& row : ElementwiseRows()) index[row.type] = {row.type, Pointwise};
  for (const SizedRows family : {SizedComputeRows(), SizedIndexingRows(), SizedShapeRows()}) {
    for (const SizedRow& row : family) index[row.type] = row;
  }
  return index;
}

}  // namespace

const SizedRow* FindSizedRow(std::string_view type) {
  static const std::map<std::string_view, SizedRow> kIndex = IndexSizedRows();
  const auto found = kIndex.find(type);
  return found == kIndex.end() ? nullptr : &found->second;
}

Handler ChooseHandler(const Row& row, const Context::Use& use, const Workspace& workspace) {
  // Older opsets broadcast by rules of their own.
  const SizedRow* sized = use.opset >= 7 ? FindSizedRow(row.type) : nullptr;
  for (size_t i = 0; sized != nullptr && i < use.inputs.size(); ++i) {
    const Value input = use.inputs[i];
    const bool sizing = i < 8 && ((sized->sizing_inputs >> i) & 1U) != 0;
    if (workspace.As<Sized>(input) != nullptr ||
        (sizing && workspace.IsStatic(input) && !workspace.IsConstant(input))) {
      return sized->handler;
    }
  }
  return row.handler;
}

Values RunStatic(Context& c) { return FindRow(c.op_type())->handler(c); }

Sized Unwrap(Context& c, size_t index) {
  Sized x = Open(c, c.input(index));
  c.ReplaceInput(index, x.padded);
  return x;
}

Values CloseAll(Context& c, Values results, const Extents& extents) {
  for (Value& result : results) {
    if (result != kOmitted) result = Close(c, {result, extents});
  }
  return results;
}

void RequireStatic(const Builder& b, const Sized& x, int64_t from, int64_t to) {
  for (int64_t axis = std::max<int64_t>(from, 0); axis < std::min<int64_t>(to, std::ssize(x.extents));
       ++axis) {
    if (!x.extents[axis]) continue;
    Refuse(Code::kUnknownShape,
           "the size of axis {} of an input depends on data, which the operator does not support; {}", axis,
           b.workspace().RemedyFor(x));
  }
}

}  // namespace omlite::importer
