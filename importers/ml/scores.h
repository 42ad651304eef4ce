#pragma once

// What the classifiers and regressors of ai.onnx.ml share.

#include <string>
#include <vector>

#include "omlite/importers/context.h"

namespace omlite::importer {

/// Input 0 as [samples, features] of `type`. A vector is one sample.
Value Samples(Context& c, DataType type = DataType::kF32);
/// The numbers of the attribute `name`, in whichever form it has them: floats, or a tensor under
/// NAME_as_tensor.
std::vector<double> RealList(Context& c, const std::string& name);
/// `numbers` as a vector for the last axis of `x`, or as a scalar if there is only one.
Value PerColumn(Context& c, Value x, const std::vector<double>& numbers, std::string_view what);

bool HasPostTransform(Context& c);
/// `scores`, [samples, n], after the node's post_transform.
Value PostTransformed(Context& c, Value scores);
/// The two scores of a model that computes only the second: 1 - s before it if `s` is a probability, or else
/// -s.
Value BothSides(Context& c, Value s, bool is_probability);
/// For each sample, the first of its highest scores, as i64[samples].
Value BestClass(Context& c, Value scores);

Labels TextLabels(const std::vector<std::string>& names);
Labels NumberLabels(const Ints& numbers);

/// A classifier's classes, which are whole numbers or text.
class Classes {
 public:
  Classes(Context& c, std::string_view numbers_attribute);

  int64_t count() const { return std::ssize(numbers_) + std::ssize(names_); }
  Labels labels() const { return names_.empty() ? NumberLabels(numbers_) : TextLabels(names_); }
  /// The node's first output, for positions among the classes. Text stays positions.
  Value Output(Value positions) const;

 private:
  Context& c_;
  Ints numbers_;
  std::vector<std::string> names_;
};

}  // namespace omlite::importer
