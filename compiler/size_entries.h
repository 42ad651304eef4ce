#pragma once

#include <unordered_map>
#include <vector>

#include "omlite/base/value_type.h"
#include "omlite/models/writer.h"

namespace omlite::compiler {

/// Writes a plan's table of sizes, with each size and each part of one once.
class SizeEntries {
 public:
  /// `plan` gets the variables now, and must outlive this.
  SizeEntries(const std::vector<Dim>& variables, om::Plan& plan);

  om::SizeEntry Of(const Dim& size);
  /// None if all are fixed.
  std::vector<om::SizeEntry> IfOpen(const Dims& sizes);

 private:
  om::Plan& plan_;
  std::unordered_map<Dim, om::SizeEntry, DimHash> entries_;
};

}  // namespace omlite::compiler
