// Sequences and optionals. They exist only during the import, as the tensors that hold their items.

#include <algorithm>

#include "omlite/base/limits.h"
#include "omlite/importers/control/lists.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/importers/scope.h"

namespace omlite::importer {
namespace {

void CheckSequenceLength(int64_t length) {
  if (length <= kMaxSequenceLength) return;
  Refuse(Code::kLimitExceeded, "a sequence of {} tensors passes the limit of {}", length, kMaxSequenceLength);
}

Value MakeSequence(Context& c, Values items) {
  CheckSequenceLength(std::ssize(items));
  for (const Value item : items) c.type(item);
  return c.workspace().AddComposite(Sequence{std::move(items)});
}

/// Null unless input 0 is one.
const List* ListOf(Context& c) { return c.workspace().As<List>(c.input(0)); }

const Values& Items(Context& c) {
  if (ListOf(c) != nullptr) {
    Refuse(Code::kUnknownShape,
           "it needs a sequence whose length is known at conversion; pin what decides that with "
           "--input_value or --dim");
  }
  const auto* sequence = c.workspace().As<Sequence>(c.input(0));
  Require(sequence != nullptr, "input 0 must be a sequence");
  return sequence->items;
}

/// Input `index` as a position below `end` in a sequence of this length; the last one if it is omitted.
int64_t SequencePosition(Context& c, size_t index, int64_t length, int64_t end) {
  const int64_t given = c.has_input(index) ? c.ToInt(c.input(index), "the position") : end - 1;
  Require(given >= -length && given < end, "position {} is outside a sequence of {}", given, length);
  return given < 0 ? given + length : given;
}

Values SequenceConstruct(Context& c) { return {MakeSequence(c, c.inputs())}; }
Values SequenceLength(Context& c) {
  return {c.Index(ListOf(c) != nullptr ? LengthOf(c, *ListOf(c)) : std::ssize(Items(c)))};
}

Values SequenceEmpty(Context& c) {
  c.Ignore("dtype");
  return {MakeSequence(c, {})};
}

Values SequenceAt(Context& c) {
  if (const List* list = ListOf(c)) return {ItemAt(c, *list, c.Reshape(c.input(1), {}))};
  const Values& items = Items(c);
  const auto like_first = [&](Value item) { return c.type(item) == c.type(items[0]); };
  if (!c.IsConstant(c.input(1)) && std::ranges::all_of(items, like_first)) {
    return {c.Gather(c.Stack(items, 0), c.Reshape(c.input(1), {}), 0)};
  }
  return {items[SequencePosition(c, 1, std::ssize(items), std::ssize(items))]};
}

Values SequenceInsert(Context& c) {
  if (const List* list = ListOf(c); list != nullptr && !c.has_input(2))
    return {Appended(c, *list, c.input(1))};
  Values items = Items(c);
  const Value item = c.input(1);
  items.insert(items.begin() + SequencePosition(c, 2, std::ssize(items), std::ssize(items) + 1), item);
  return {MakeSequence(c, items)};
}

Values SequenceErase(Context& c) {
  Values items = Items(c);
  items.erase(items.begin() + SequencePosition(c, 1, std::ssize(items), std::ssize(items)));
  return {MakeSequence(c, items)};
}

Values ConcatFromSequence(Context& c) {
  const int64_t axis = c.Int("axis");
  const bool new_axis = c.Flag("new_axis");
  if (const List* list = ListOf(c)) return {Joined(c, *list, axis, new_axis)};
  return {new_axis ? c.Stack(Items(c), axis) : ConcatNonEmpty(c, Items(c), axis)};
}

Values SplitToSequence(Context& c) {
  const Value x = c.input(0);
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(x));
  const bool squeezed = !c.Flag("keepdims", true) && !c.has_input(1);
  Dims sizes = c.has_input(1) ? c.ToDims(c.input(1), "'split'") : Dims{1};
  if (!c.has_input(1) || c.rank(c.input(1)) == 0) {
    const int64_t each = c.Fixed(sizes[0], "'split'");
    Require(each > 0, "the parts' size must be positive");
    if (each == 1 && !c.dim(x, axis).is_fixed()) {
      const Value items = c.MoveAxis(x, axis, 0);
      return {c.workspace().AddComposite(List{squeezed ? items : c.Unsqueeze(items, axis + 1)})};
    }
    const int64_t size = c.Fixed(c.dim(x, axis), "the size of the axis to split");
    CheckSequenceLength(CeilDiv(size, each));
    sizes.assign(size / each, each);
    if (size % each != 0) sizes.emplace_back(size % each);
  }
  Values parts = SplitInto(c, x, axis, sizes);
  for (Value& part : parts) part = squeezed ? c.Squeeze(part, axis) : part;
  return {MakeSequence(c, parts)};
}

Values SequenceMap(Context& c) {
  const SourceGraph& body = c.Body("body");
  const size_t length = Items(c).size();
  std::vector<Values> columns(body.outputs.size());
  for (size_t i = 0; i < length; ++i) {
    Values arguments = c.inputs();
    for (Value& argument : arguments) {
      const auto* sequence = c.workspace().As<Sequence>(argument);
      Require(sequence == nullptr || sequence->items.size() == length, "the sequences differ in length");
      if (sequence != nullptr) argument = sequence->items[i];
    }
    const Values results = c.scope().Call(body, c.workspace(), arguments, c.scope().Captures(body));
    for (size_t k = 0; k < results.size(); ++k) columns[k].push_back(results[k]);
  }
  c.inputs();
  Values outputs;
  for (const Values& column : columns) outputs.push_back(MakeSequence(c, column));
  return outputs;
}

bool HasElement(Context& c) {
  return c.has_input(0) && c.workspace().As<EmptyOptional>(c.input(0)) == nullptr;
}

Values Optional(Context& c) {
  c.Ignore("type");
  return {c.has_input(0) ? c.input(0) : c.workspace().AddComposite(EmptyOptional{})};
}

Values OptionalHasElement(Context& c) { return {c.Scalar(DataType::kBool, HasElement(c) ? 1 : 0)}; }

Values OptionalGetElement(Context& c) {
  Require(HasElement(c), "the optional is empty");
  return {c.input(0)};
}

constexpr std::string_view kInsideOnly = "Inside the graph, with a length known at conversion.";
constexpr std::string_view kAnyLength = "Inside the graph.";
constexpr std::string_view kKnownPresence = "Inside the graph, with its presence known at conversion.";

constexpr Row kSequenceRows[] = {
    {"ConcatFromSequence", 11, ConcatFromSequence, kAnyLength},
    {"Optional", 15, Optional, kKnownPresence},
    {"OptionalGetElement", 15, OptionalGetElement, kKnownPresence},
    {"OptionalHasElement", 15, OptionalHasElement, kKnownPresence},
    {"SequenceAt", 11, SequenceAt, kAnyLength},
    {"SequenceConstruct", 11, SequenceConstruct, kAnyLength},
    {"SequenceEmpty", 11, SequenceEmpty, kAnyLength},
    {"SequenceErase", 11, SequenceErase, kInsideOnly},
    {"SequenceInsert", 11, SequenceInsert,
     "Inside the graph; only at the end if the run decides the length."},
    {"SequenceLength", 11, SequenceLength, kAnyLength},
    {"SequenceMap", 17, SequenceMap, kInsideOnly},
    {"SplitToSequence", 11, SplitToSequence,
     "Inside the graph; an open axis only into parts of 1 or of listed sizes."},
};

}  // namespace

Rows SequenceRows() { return kSequenceRows; }

}  // namespace omlite::importer
