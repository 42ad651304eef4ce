#pragma once

// How values cross into and out of the body of an If or a While, whose types cannot name a size that the body
// itself takes from data.

#include <memory>
#include <unordered_map>
#include "omlite/importers/builder.h"

namespace omlite::importer {

/// How a tensor crosses. If it has ragged axes, whose sizes change inside, it does so as a buffer and those
/// sizes. The buffer has a row for each position along the axes up to the last ragged one, at their bounds;
/// the real rows come first.
struct Form {
  /// With no ragged axes.
  explicit Form(ValueType type) : bound(std::move(type)), ragged(bound.shape.size()) {}
  /// For a value that leaves the body that `b` builds.
  static Form Leaving(const Builder& b, Value x);
  /// The narrowest form that holds both. Nothing if they differ in type or rank.
  std::optional<Form> Join(const Form& other) const;
  /// How many axes make the buffer's rows.
  int64_t ragged_rank() const;
  /// The types of what crosses.
  ValueTypes parts() const;
  bool operator==(const Form&) const = default;

  ValueType bound;
  std::vector<bool> ragged;
};

/// Appends the parts of `x` in `form`. The run fails if `x` is larger.
void Pack(Builder& b, Value x, const Form& form, Values& packed);
/// The shape that the sizes among `parts` give.
Dims ShapeOfParts(Builder& b, const Form& form, std::span<const Value> parts);
/// The reverse of Pack. It takes from the front of `packed`.
Value Unpack(Builder& b, const Form& form, std::span<const Value>& packed);

/// The tensors in `values`, with each sequence replaced by the tensors that hold its items.
Values Leaves(const Workspace& workspace, const Values& values);
/// The number of tensors in each value that is a Sequence, and a negative mark for each other kind of value.
Ints Structure(const Workspace& workspace, const Values& values);
/// The reverse of both.
Values Assemble(Workspace& workspace, const Ints& structure, std::span<const Value> leaves);

/// Makes outer values available in a body: constants are copied, and the rest become its further inputs.
class Closure {
 public:
  Closure(const Builder& outer, Workspace& inner)
      : outer_(outer.workspace()), inner_(inner), origin_(outer.origin()) {}

  Values Capture(const Values& values);
  /// The outer values for the inputs that Capture added.
  const Values& operands() const { return operands_; }

 private:
  Value CaptureOne(Value value);
  Value Copy(Value value);

  Workspace& outer_;
  Workspace& inner_;
  std::string origin_;
  Values operands_;
  std::unordered_map<Value, Value> captured_;
};

/// Ends a body with these outputs. The workspace is of no use afterwards.
std::shared_ptr<const Graph> FinishBody(Workspace& workspace, const Values& outputs);

}  // namespace omlite::importer
