// FlexAttention, whose subgraphs change the scores and the probabilities.

#include <cmath>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/scope.h"

namespace omlite::importer {
namespace {

/// What the subgraph `name` makes of `x`, if the node has it.
Value ModifiedBy(Context& c, std::string_view name, Value x, DataType type) {
  if (!c.Has(name)) return x;
  const SourceGraph& body = c.Body(name);
  const Values results = c.scope().Call(body, c.workspace(), {c.Cast(x, type)}, c.scope().Captures(body));
  Require(results.size() == 1 && c.dtype(results[0]) == type, "{} must give one tensor of {}", name,
          Name(type));
  return c.Cast(c.Conform(results[0], c.shape(x), fmt::format("the result of {}", name)), c.dtype(x));
}

Values FlexAttention(Context& c) {
  const Value q = c.Widen(c.input(0));
  const Value k = c.Widen(c.input(1));
  const Value v = c.Widen(c.input(2));
  Require(c.rank(q) == 4 && c.rank(k) == 4 && c.rank(v) == 4, "its inputs must have rank 4");
  const Dim heads = c.dim(q, 1);
  const Dim key_heads = c.dim(k, 1);
  const Dim sharing = c.Divide(heads, key_heads, "the query heads cannot share the key heads");
  // The rows of the query heads that share a key head make one matrix.
  const auto by_key_head = [&](Value x) {
    return c.Reshape(x, {c.dim(q, 0), key_heads, sharing * c.dim(q, 2), c.dim(x, 3)});
  };
  const auto by_query_head = [&](Value x) {
    return c.Reshape(x, {c.dim(q, 0), heads, c.dim(q, 2), c.dim(x, 3)});
  };
  const double scale = c.Has("scale")
                           ? c.Float("scale")
                           : 1 / std::sqrt(static_cast<double>(c.Fixed(c.dim(q, 3), "a head's size")));
  const DataType precision = c.Type("softmax_precision", c.dtype(q));
  Require(IsFloat(precision), "softmax_precision is {}, not a float", Name(precision));
  Value x = c.Scale(by_query_head(c.MatMul(by_key_head(q), c.MoveAxis(k, 3, 2))), scale);
  if (precision == DataType::kF64) x = c.Cast(x, precision);
  x = ModifiedBy(c, "prob_mod", c.Softmax(ModifiedBy(c, "score_mod", x, precision), 3), precision);
  return {c.Cast(by_query_head(c.MatMul(by_key_head(c.Cast(x, c.dtype(v))), v)), c.dtype(c.input(0)))};
}

constexpr Row kPreviewRows[] = {{"FlexAttention", 1, FlexAttention}};

}  // namespace

Rows PreviewRows() { return kPreviewRows; }

}  // namespace omlite::importer
