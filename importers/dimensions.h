// What the graph makes of the open dimensions of a model's inputs: their ranges, and which follow from
// others.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "omlite/importers/dimension_names.h"

namespace omlite::importer {

/// A model is translated again whenever its guards teach something about these, since narrower ranges and
/// fewer variables prove more. Failures throw Refusal.
class Dimensions {
 public:
  Dimensions(NamedDimensions named, std::optional<int64_t> default_bound);

  /// Nothing if even its rank is not known, or if its shape from the options has another rank.
  std::optional<Dims> ShapeOf(const std::string& input) const;
  /// For a size from data that has no bound of its own.
  int64_t data_bound() const;
  /// A variable from data. Its name gets a number if another of this translation has it, and it starts from 1
  /// if an earlier one has shown that the model fails on 0.
  Dim FromData(SizeVariable variable);

  /// Narrows and ties dimensions where the guards leave no other choice, and says whether it did.
  bool Learn(const std::vector<Guard>& guards);
  void StartTranslation() { names_used_.clear(); }
  /// Refuses a range from the options that reaches past what the model allows, unless it is a state's
  /// capacity.
  void CheckGivenRanges() const;
  std::vector<OpenDimension> Describe() const;

 private:
  struct Variable {
    SizeVariable range;
    std::optional<int64_t> given_high;
    std::optional<Dim> tie;  ///< What it equals, in other variables as they were when this was found.
    std::string limit;       ///< The node that allows no more.
  };

  Dim Current(const std::string& name) const;
  Dim Current(const Dim& earlier) const;
  std::string UnusedName(const std::string& name);
  bool RuleOutZero(const Guard& guard);
  bool Narrow(const Dim& variable, const Guard& guard);
  bool Tie(const std::vector<Dim>& variables, const Guard& guard);

  std::optional<int64_t> default_bound_;
  std::vector<std::pair<std::string, std::vector<NamedDimensions::Axis>>> inputs_;
  std::set<std::string> open_inputs_;
  std::set<std::string> capacities_;
  std::map<std::string, Variable> variables_;
  std::unordered_map<std::string, int64_t> names_used_;
  std::set<std::string> never_zero_;
};

/// "--dim NAME=LOW~HIGH", for a shell.
std::string FlagOf(const DimensionRange& range);

}  // namespace omlite::importer
