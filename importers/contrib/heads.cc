#include "omlite/importers/contrib/heads.h"

#include <cmath>

namespace omlite::importer {

Value IntoHeads(Builder& b, Value x, int64_t heads) {
  Require(b.rank(x) == 3, "{} must have rank 3", ToString(b.type(x)));
  const Dim size = b.Divide(b.dim(x, 2), heads, "the last axis does not divide into the heads");
  return b.MoveAxis(b.Reshape(x, {b.dim(x, 0), b.dim(x, 1), heads, size}), 2, 1);
}

Value JoinHeads(Builder& b, Value x) {
  return b.Reshape(b.MoveAxis(x, 1, 2), {b.dim(x, 0), b.dim(x, 2), b.dim(x, 1) * b.dim(x, 3)});
}

int64_t HeadCount(Context& c, std::string_view name) {
  const int64_t heads = c.Int(name);
  Require(heads > 0 && heads <= std::numeric_limits<int32_t>::max(), "{} cannot be {}", name, heads);
  return heads;
}

Value ScaledScores(Context& c, Value q, Value k) {
  double scale = c.Float("scale", 0);
  if (scale == 0) scale = 1 / std::sqrt(static_cast<double>(c.Fixed(c.dim(q, -1), "a head's size")));
  return c.Scale(c.MatMul(q, c.MoveAxis(k, -1, -2)), scale);
}

Value AttentionBias(Builder& b, Value bias, Dims scores) {
  for (const int64_t axis : {0, 1}) {
    if (b.dim(bias, axis) == 1) scores[axis] = 1;
  }
  return b.Conform(bias, scores, "attention_bias");
}

}  // namespace omlite::importer
