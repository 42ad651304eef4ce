#include "omlite/importers/control/stack.h"

#include "omlite/ops/tensor/scatter.h"

namespace omlite::importer {

ValueTypes Stack::parts() const {
  ValueTypes types = row_.parts();
  types[0].shape.insert(types[0].shape.begin(), room_);
  return types;
}

void Stack::Write(Builder& body, std::span<const Value> parts, Value index, Value row, Values& next) const {
  const size_t first = next.size();
  Pack(body, row, row_, next);
  const Value update = body.Unsqueeze(next[first], 0);
  next[first] = body.Emit(ops::ScatterElements{}, {parts[0], body.Trail(index, body.rank(update)), update});
  if (row_.ragged_rank() == 0) return;
  const Dim is_later = Clamped(body.ToDim(index, "the trip"), 0, 1);
  const Dims earlier = ShapeOfParts(body, row_, parts);
  for (int64_t axis = 0; axis < std::ssize(earlier); ++axis) {
    if (row_.ragged[axis])
      body.Equate(body.dim(row, axis) * is_later, earlier[axis],
                  "the rows of a stacked output differ in shape");
  }
}

Value Stack::Read(Builder& b, std::span<const Value> parts, const Dim& count) const {
  const Value rows = b.Slice(parts[0], 0, 0, count);
  if (row_.ragged_rank() == 0) return rows;
  Dims shape = ShapeOfParts(b, row_, parts);
  const Value real = b.Slice(rows, 1, 0, Product(std::span(shape).first(row_.ragged_rank())));
  shape.insert(shape.begin(), count);
  return b.Reshape(real, shape);
}

}  // namespace omlite::importer
