#include "omlite/importers/control/boundary.h"

#include <algorithm>
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {
namespace {

constexpr int64_t kTensorMark = -1;
constexpr int64_t kEmptyOptionalMark = -2;
constexpr int64_t kStackedListMark = -3;
/// Less the list's axis.
constexpr int64_t kJoinedListMark = -4;

/// With its first `count` axes as one.
Dims AsRows(Dims shape, int64_t count) {
  shape[count - 1] = Product(std::span(shape).first(count));
  return {shape.begin() + count - 1, shape.end()};
}

}  // namespace

Form Form::Leaving(const Builder& b, Value x) {
  Form form(b.type(x));
  for (size_t axis = 0; axis < form.ragged.size(); ++axis) {
    Dim& size = form.bound.shape[axis];
    form.ragged[axis] = b.workspace().Defines(size);
    if (form.ragged[axis]) size = size.high();
  }
  return form;
}

std::optional<Form> Form::Join(const Form& other) const {
  if (bound.dtype != other.bound.dtype || bound.rank() != other.bound.rank()) return std::nullopt;
  Form joined = *this;
  for (size_t axis = 0; axis < ragged.size(); ++axis) {
    joined.ragged[axis] = ragged[axis] || other.ragged[axis] || bound.shape[axis] != other.bound.shape[axis];
    if (joined.ragged[axis])
      joined.bound.shape[axis] = std::max(bound.shape[axis].high(), other.bound.shape[axis].high());
  }
  return joined;
}

int64_t Form::ragged_rank() const { return ragged.rend() - std::find(ragged.rbegin(), ragged.rend(), true); }

ValueTypes Form::parts() const {
  if (ragged_rank() == 0) return {bound};
  ValueTypes types(1 + std::count(ragged.begin(), ragged.end(), true), ValueType{DataType::kI64, {}});
  types[0] = {bound.dtype, AsRows(bound.shape, ragged_rank())};
  return types;
}

void Pack(Builder& b, Value x, const Form& form, Values& packed) {
  const size_t first = packed.size();
  packed.push_back(x);
  if (form.ragged_rank() == 0) return;
  Dims shape = b.shape(x);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!form.ragged[axis]) continue;
    const int64_t most = form.bound.shape[axis].value();
    if (shape[axis].high() > most) shape[axis] = b.workspace().Bounded(shape[axis], most, b.origin());
    packed.push_back(b.Index(shape[axis]));
  }
  if (shape != b.shape(x)) x = b.Emit(ops::Relabel{shape}, {x});
  const Value rows = b.Reshape(x, AsRows(shape, form.ragged_rank()));
  packed[first] = b.Pad(rows, 0, 0, form.parts()[0].shape[0] - b.dim(rows, 0));
}

Dims ShapeOfParts(Builder& b, const Form& form, std::span<const Value> parts) {
  Dims shape = form.bound.shape;
  for (size_t axis = 0, next = 1; axis < shape.size(); ++axis) {
    if (form.ragged[axis]) shape[axis] = b.CountedSize(parts[next++], shape[axis]);
  }
  return shape;
}

Value Unpack(Builder& b, const Form& form, std::span<const Value>& packed) {
  const std::span<const Value> parts = std::exchange(packed, packed.subspan(form.parts().size()));
  if (form.ragged_rank() == 0) return parts[0];
  const Dims shape = ShapeOfParts(b, form, parts);
  return b.Reshape(b.Slice(parts[0], 0, 0, AsRows(shape, form.ragged_rank())[0]), shape);
}

Values Leaves(const Workspace& workspace, const Values& values) {
  Values leaves;
  for (const Value value : values) {
    if (const auto* sequence = workspace.As<Sequence>(value)) {
      leaves.insert(leaves.end(), sequence->items.begin(), sequence->items.end());
    } else if (const auto* list = workspace.As<List>(value)) {
      leaves.push_back(list->items);
      if (list->axis) leaves.push_back(list->ends);
    } else if (workspace.As<EmptyOptional>(value) == nullptr) {
      leaves.push_back(value);
    }
  }
  return leaves;
}

Ints Structure(const Workspace& workspace, const Values& values) {
  Ints structure;
  for (const Value value : values) {
    const auto* sequence = workspace.As<Sequence>(value);
    int64_t mark = workspace.As<EmptyOptional>(value) != nullptr ? kEmptyOptionalMark : kTensorMark;
    if (const auto* list = workspace.As<List>(value))
      mark = list->axis ? kJoinedListMark - *list->axis : kStackedListMark;
    structure.push_back(sequence != nullptr ? std::ssize(sequence->items) : mark);
  }
  return structure;
}

Values Assemble(Workspace& workspace, const Ints& structure, std::span<const Value> leaves) {
  Values values;
  auto next = leaves.begin();
  for (const int64_t entry : structure) {
    if (entry == kTensorMark) {
      values.push_back(*next++);
    } else if (entry == kEmptyOptionalMark) {
      values.push_back(workspace.AddComposite(EmptyOptional{}));
    } else if (entry == kStackedListMark) {
      values.push_back(workspace.AddComposite(List{*next++}));
    } else if (entry <= kJoinedListMark) {
      values.push_back(workspace.AddComposite(List{next[0], kJoinedListMark - entry, next[1]}));
      next += 2;
    } else {
      values.push_back(workspace.AddComposite(Sequence{{next, next + entry}}));
      next += entry;
    }
  }
  return values;
}

Values Closure::Capture(const Values& values) {
  Values inside;
  for (const Value value : values) inside.push_back(CaptureOne(value));
  return inside;
}

Value Closure::CaptureOne(Value value) {
  if (const auto found = captured_.find(value); found != captured_.end()) return found->second;
  const Value inside = Copy(value);
  return captured_[value] = inside;
}

Value Closure::Copy(Value value) {
  if (const auto* sequence = outer_.As<Sequence>(value))
    return inner_.AddComposite(Sequence{Capture(sequence->items)});
  if (const auto* unusable = outer_.As<Unusable>(value)) return inner_.AddComposite(*unusable);
  if (outer_.As<EmptyOptional>(value) != nullptr) return inner_.AddComposite(EmptyOptional{});
  if (const auto* list = outer_.As<List>(value))
    return inner_.AddComposite(
        List{CaptureOne(list->items), list->axis, list->axis ? CaptureOne(list->ends) : Value{}});
  if (!outer_.IsTensor(value)) return value;
  if (outer_.IsConstant(value)) return inner_.AddConstant(outer_.Evaluate(value));

  // Only a model's own input keeps its name, which is what an error can tell the user to pin.
  const ValueInfo& info = outer_.graph().info(value);
  const Value input = inner_.AddInput(info.producer ? "" : info.name, info.type);
  if (IsTracked(info.type) &&
      (outer_.FollowsSizes(value) || (IsInteger(info.type.dtype) && info.type.rank() <= 1)))
    inner_.Promise(input, outer_.NumbersOf(value, origin_), outer_.FollowsSizes(value));
  operands_.push_back(value);
  return input;
}

std::shared_ptr<const Graph> FinishBody(Workspace& workspace, const Values& outputs) {
  for (const Value output : outputs) workspace.graph().AddOutput({.value = output});
  return std::make_shared<const Graph>(std::move(workspace.graph()));
}

}  // namespace omlite::importer
