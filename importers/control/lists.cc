#include "omlite/importers/control/lists.h"

#include <algorithm>

namespace omlite::importer {
namespace {

ValueType ItemType(const Builder& b, const List& list) {
  ValueType type = b.type(list.items);
  if (list.axis) std::rotate(type.shape.begin(), type.shape.begin() + 1, type.shape.begin() + *list.axis + 1);
  if (!list.axis) type.shape.erase(type.shape.begin());
  return type;
}

/// Makes `kind` hold items of another kind too, and says whether it can.
bool Include(std::optional<ListKind>& kind, const ListKind& more) {
  if (!kind) kind = more;
  if (kind->item.dtype != more.item.dtype || kind->item.rank() != more.item.rank()) return false;
  if (!kind->axis) kind->axis = more.axis;
  for (int64_t axis = 0; axis < more.item.rank(); ++axis) {
    if (!kind->axis && kind->item.shape[axis] != more.item.shape[axis]) kind->axis = axis;
  }
  return !more.axis || more.axis == kind->axis;
}

bool IncludeItems(std::optional<ListKind>& kind, const Builder& b, Value sequence, bool is_body) {
  const auto include = [&](ListKind own) {
    for (int64_t axis = 0; is_body && axis < own.item.rank(); ++axis) {
      if (!b.workspace().Defines(own.item.shape[axis])) continue;
      own.item.shape[axis] = 0;
      own.axis = own.axis.value_or(axis);
    }
    return Include(kind, own);
  };
  if (const auto* list = b.workspace().As<List>(sequence)) return include({ItemType(b, *list), list->axis});
  const auto* known = b.workspace().As<Sequence>(sequence);
  return known != nullptr &&
         std::ranges::all_of(known->items, [&](Value item) { return include({b.type(item)}); });
}

/// `x` with `axis` and the next one as one.
Value MergeWithNext(Builder& b, Value x, int64_t axis) {
  Dims shape = b.shape(x);
  shape[axis + 1] *= shape[axis];
  shape.erase(shape.begin() + axis);
  return b.Reshape(x, shape);
}

List Unstacked(Builder& b, const List& stacked, int64_t axis) {
  const Value items = b.MoveAxis(stacked.items, axis + 1, 1);
  return {MergeWithNext(b, items, 0), axis, b.Mul(b.Add(b.Iota(b.dim(items, 0)), 1), b.dim(items, 1))};
}

}  // namespace

std::optional<ListKind> CommonKind(const Builder& body, Value inside, const Builder& other, Value beside,
                                   bool other_is_body) {
  std::optional<ListKind> kind;
  return IncludeItems(kind, other, beside, other_is_body) && IncludeItems(kind, body, inside, true)
             ? kind
             : std::nullopt;
}

Value AsList(Builder& b, Value sequence, const ListKind& kind) {
  Workspace& workspace = b.workspace();
  if (const auto* list = workspace.As<List>(sequence))
    return list->axis == kind.axis ? sequence : workspace.AddComposite(Unstacked(b, *list, *kind.axis));
  Values items = workspace.As<Sequence>(sequence)->items;
  if (items.empty()) {
    Dims shape = kind.item.shape;
    shape.insert(shape.begin(), 0);
    return AsList(b, workspace.AddComposite(List{b.Full(kind.item.dtype, shape, 0)}), kind);
  }
  if (!kind.axis) return workspace.AddComposite(List{b.Stack(items, 0)});
  Dims ends;
  for (Value& item : items) {
    item = b.MoveAxis(item, *kind.axis, 0);
    ends.push_back((ends.empty() ? 0 : ends.back()) + b.dim(item, 0));
  }
  return workspace.AddComposite(List{b.Concat(items, 0), kind.axis, b.IndexList(ends)});
}

Dim LengthOf(const Builder& b, const List& list) { return b.dim(list.axis ? list.ends : list.items, 0); }

Value Appended(Builder& b, const List& list, Value item) {
  std::optional<ListKind> kind = ListKind{ItemType(b, list), list.axis};
  if (!Include(kind, {b.type(item)}))
    Unsupported("a sequence of a length that only the run knows holds {}, and cannot take {}",
                ToString(kind->item), ToString(b.type(item)));
  if (!kind->axis) return b.workspace().AddComposite(List{b.Concat({list.items, b.Unsqueeze(item, 0)}, 0)});
  const List before = list.axis ? list : Unstacked(b, list, *kind->axis);
  const Value items = b.Concat({before.items, b.MoveAxis(item, *kind->axis, 0)}, 0);
  return b.workspace().AddComposite(
      List{items, kind->axis, b.Concat({before.ends, b.IndexList({b.dim(items, 0)})}, 0)});
}

Value ItemAt(Builder& b, const List& list, Value position) {
  if (!list.axis) return b.Gather(list.items, position, 0);
  const Value starts = b.Slice(b.Pad(list.ends, 0, 1, 0), 0, 0, LengthOf(b, list));
  const Value start = b.Gather(starts, position, 0);
  const Dim total = b.dim(list.items, 0);
  const Dim size = b.CountedSize(b.Sub(b.Gather(list.ends, position, 0), start), total);
  return b.MoveAxis(b.Slice(list.items, 0, b.CountedSize(start, total), size), 0, *list.axis);
}

Value Joined(Builder& b, const List& list, int64_t axis, bool new_axis) {
  axis = Axis(axis, ItemType(b, list).rank() + (new_axis ? 1 : 0));
  if (list.axis == axis && !new_axis) return b.MoveAxis(list.items, 0, axis);
  Value stacked = list.items;
  if (list.axis) {
    Dims shape = b.shape(stacked);
    shape[0] = b.Divide(shape[0], Max(LengthOf(b, list), 1), "the items differ in size");
    shape.insert(shape.begin(), LengthOf(b, list));
    stacked = b.MoveAxis(b.Reshape(stacked, shape), 1, *list.axis + 1);
  }
  stacked = b.MoveAxis(stacked, 0, axis);
  return new_axis ? stacked : MergeWithNext(b, stacked, axis);
}

}  // namespace omlite::importer
