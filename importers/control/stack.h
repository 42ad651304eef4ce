// An output of a While that gains a row with each trip.
#pragma once

#include "omlite/importers/control/boundary.h"

namespace omlite::importer {

/// The loop carries a buffer with room for every trip, and the sizes of the rows' ragged axes, which must be
/// the same in all trips. Each trip writes its row in place.
class Stack {
 public:
  Stack(Form row, Dim room) : row_(std::move(row)), room_(std::move(room)) {}

  const Form& row() const { return row_; }
  /// The types of what the loop carries.
  ValueTypes parts() const;
  /// Appends their values after the trip `index`, an i64 scalar below the room.
  void Write(Builder& body, std::span<const Value> parts, Value index, Value row, Values& next) const;
  /// The first `count` rows.
  Value Read(Builder& b, std::span<const Value> parts, const Dim& count) const;

 private:
  Form row_;
  Dim room_;
};

}  // namespace omlite::importer
