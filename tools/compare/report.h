#pragma once

#include <string>
#include <vector>

#include "omlite/tools/compare/comparison.h"

namespace omlite::tools {

/// What `omlite compare` found.
struct CompareReport {
  /// How far an output is from the user's file: the offline model's, and the reference's.
  struct Expectation {
    std::string output;
    std::string path;
    Difference offline;
    Difference reference;
  };

  Comparison comparison;
  std::vector<Expectation> expectations;
  double min_cosine = 0;

  void PrintText() const;
  void PrintJson() const;
  /// Fails if an output diverges, from the reference or from a file.
  Status Verdict() const;
};

}  // namespace omlite::tools
