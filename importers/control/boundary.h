#pragma once

// How values cross into and out of the body of an If or a While, which sees only static tensors.

#include <memory>
#include <unordered_map>

#include "omlite/importers/extents.h"

namespace omlite::importer {

/// The static description of a tensor that may be sized by data.
struct Form {
  TensorType bound;
  std::vector<bool> ragged;  ///< For each axis, whether it has an extent.

  static Form Of(const Builder& b, Value x);
  /// The narrowest form that holds both. Nothing if they differ in type or rank.
  std::optional<Form> Join(const Form& other) const;
  bool operator==(const Form&) const = default;
};

/// Appends `x` in `form` as static tensors: the padded one, then the extents. The run fails if `x` is larger.
void Pack(Builder& b, Value x, const Form& form, Values& packed);
/// The reverse. It takes from the front of `packed`.
Value Unpack(Builder& b, const Form& form, std::span<const Value>& packed);
/// Adds to a body the inputs that Pack fills.
Value AddPackedInput(Builder& b, const Form& form);

/// The tensors in `values`, with each sequence replaced by its items.
Values Leaves(const Workspace& workspace, const Values& values);
/// The number of tensors in each value that is a sequence; -1 for a tensor, and -2 for an empty optional.
Ints Structure(const Workspace& workspace, const Values& values);
/// The reverse of both.
Values Assemble(Workspace& workspace, const Ints& structure, std::span<const Value> leaves);

/// Makes outer values available in a body: constants are copied, and the rest become its further inputs.
class Closure {
 public:
  Closure(Workspace& outer, Workspace& inner) : outer_(outer), inner_(inner) {}

  Values Capture(const Values& values);
  /// The outer values for the inputs that Capture added.
  const Values& operands() const { return operands_; }

 private:
  Value CaptureOne(Value value);
  Value Copy(Value value);

  Workspace& outer_;
  Workspace& inner_;
  Values operands_;
  std::unordered_map<Value, Value> captured_;
};

/// Ends a body with these outputs. The workspace is of no use afterwards.
std::shared_ptr<const Graph> FinishBody(Workspace& workspace, const Values& outputs);

}  // namespace omlite::importer
