#include "omlite/importers/rows/standard.h"

#include "omlite/importers/operator_table.h"
#include "omlite/importers/source.h"

namespace omlite::importer {

Values StandardAll(Context& c, std::string_view type, Values inputs, size_t outputs, Attributes attributes) {
  const Row* row = FindRow(type);
  OMLITE_ASSERT(row != nullptr && row->handler != nullptr);
  Context part(c.workspace(), c.scope(),
               {.name = c.origin(),
                .type = row->type,
                .opset = kNewestOpset,
                .inputs = std::move(inputs),
                .wanted = std::vector<bool>(outputs, true),
                .attributes = std::move(attributes),
                .named_outputs = outputs});
  Values results = row->handler(part);
  part.CheckAllRead();
  return results;
}

Value Standard(Context& c, std::string_view type, Values inputs, Attributes attributes) {
  return StandardAll(c, type, std::move(inputs), 1, std::move(attributes))[0];
}

Value InputIfAny(Context& c, size_t index) { return c.optional_input(index).value_or(kOmitted); }

Value PlusBias(Context& c, Value x, size_t index) {
  return c.has_input(index) ? c.Add(x, c.Conform(c.Flatten(c.input(index)), {c.dim(x, -1)}, "the bias")) : x;
}

Value ScaledIntegerProduct(Context& c, Value a, Value b, Value a_zero, Value b_zero, Value scale) {
  const Value sums = Standard(c, "MatMulInteger", {a, b, a_zero, b_zero});
  return c.Mul(c.Cast(sums, DataType::kF32), c.count(scale) == 1 ? c.Reshape(scale, {}) : scale);
}

void RefuseUnless(Context& c, std::string_view attribute, int64_t usual) {
  const int64_t given = c.Int(attribute, usual);
  if (given != usual) Unsupported("the attribute '{}' is {}; only {} is supported", attribute, given, usual);
}

void RefuseInput(Context& c, size_t index, std::string_view name) {
  if (c.has_input(index)) Unsupported("the input '{}' is not supported", name);
}

}  // namespace omlite::importer
