#include "omlite/importers/control/boundary.h"

#include <algorithm>

namespace omlite::importer {
namespace {

constexpr int64_t kTensorMark = -1;
constexpr int64_t kEmptyOptionalMark = -2;

}  // namespace

Form Form::Of(const Builder& b, Value x) {
  const Sized opened = Open(b, x);
  Form form{b.type(opened.padded)};
  for (const std::optional<Value>& extent : opened.extents) form.ragged.push_back(extent.has_value());
  return form;
}

std::optional<Form> Form::Join(const Form& other) const {
  if (bound.dtype != other.bound.dtype || bound.rank() != other.bound.rank()) return std::nullopt;
  Form joined = *this;
  for (size_t axis = 0; axis < ragged.size(); ++axis) {
    joined.ragged[axis] = ragged[axis] || other.ragged[axis] || bound.shape[axis] != other.bound.shape[axis];
    joined.bound.shape[axis] = std::max(bound.shape[axis], other.bound.shape[axis]);
  }
  return joined;
}

void Pack(Builder& b, Value x, const Form& form, Values& packed) {
  const Sized opened = Open(b, x);
  packed.push_back(Fit(b, opened.padded, form.bound.shape));
  for (int64_t axis = 0; axis < form.bound.rank(); ++axis) {
    if (!form.ragged[axis]) continue;
    const Value size = ExtentOf(b, opened, axis);
    packed.push_back(Checked(b, size, size, SizeRule::kWithinBound, b.Index(form.bound.shape[axis])));
  }
}

Value Unpack(Builder& b, const Form& form, std::span<const Value>& packed) {
  size_t taken = 0;
  Sized x{packed[taken++]};
  for (const bool ragged : form.ragged)
    x.extents.push_back(ragged ? std::optional(packed[taken++]) : std::nullopt);
  packed = packed.subspan(taken);
  return Close(b, x);
}

Value AddPackedInput(Builder& b, const Form& form) {
  Values inputs{b.workspace().AddInput("", form.bound)};
  for (const bool ragged : form.ragged) {
    if (ragged) inputs.push_back(b.workspace().AddInput("", {DataType::kI64, {}}));
  }
  std::span<const Value> packed = inputs;
  return Unpack(b, form, packed);
}

Values Leaves(const Workspace& workspace, const Values& values) {
  Values leaves;
  for (const Value value : values) {
    if (const auto* sequence = workspace.As<Sequence>(value)) {
      leaves.insert(leaves.end(), sequence->items.begin(), sequence->items.end());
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
    const int64_t mark = workspace.As<EmptyOptional>(value) != nullptr ? kEmptyOptionalMark : kTensorMark;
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
  if (const auto* sized = outer_.As<Sized>(value)) {
    Sized copy{CaptureOne(sized->padded), sized->extents};
    for (std::optional<Value>& extent : copy.extents) {
      if (extent) extent = CaptureOne(*extent);
    }
    return inner_.AddComposite(copy);
  }
  if (!outer_.IsStatic(value)) return value;
  if (outer_.IsConstant(value)) return inner_.AddConstant(outer_.Evaluate(value));

  // Only a model's own input keeps its name, which is what an error can tell the user to pin.
  const ValueInfo& info = outer_.graph().info(value);
  const Value input = inner_.AddInput(info.producer ? "" : info.name, info.type);
  if (std::optional<Intervals> known = outer_.IntervalsOf(value)) inner_.Promise(input, *std::move(known));
  operands_.push_back(value);
  return input;
}

std::shared_ptr<const Graph> FinishBody(Workspace& workspace, const Values& outputs) {
  for (const Value output : outputs) workspace.graph().AddOutput({.value = output});
  return std::make_shared<const Graph>(std::move(workspace.graph()));
}

}  // namespace omlite::importer
