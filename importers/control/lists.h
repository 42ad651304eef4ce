// Sequences whose length only the run knows.
#pragma once

#include "omlite/importers/builder.h"

namespace omlite::importer {

/// What the items of a List have in common.
struct ListKind {
  ValueType item;
  std::optional<int64_t> axis;  ///< As a List's.
};

/// The kind of List that can hold both sequences, which are values of these builders, with sizes that mean
/// something outside `body`. Nothing if one is no sequence, or if the items do not suit one another. `other`
/// may be a body too.
std::optional<ListKind> CommonKind(const Builder& body, Value inside, const Builder& other, Value beside,
                                   bool other_is_body);

/// A Sequence or List as a List of this kind.
Value AsList(Builder& b, Value sequence, const ListKind& kind);

Dim LengthOf(const Builder& b, const List& list);
Value Appended(Builder& b, const List& list, Value item);
/// `position` is an i64 scalar, which may count from the end.
Value ItemAt(Builder& b, const List& list, Value position);
/// The items joined along `axis`, or along a new one.
Value Joined(Builder& b, const List& list, int64_t axis, bool new_axis);

}  // namespace omlite::importer
