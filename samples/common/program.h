#pragma once

// What the larger samples share: arguments, files and errors.

#include <omlite/base/text.h>
#include <omlite/runtime.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace sample {

struct Arguments {
  std::vector<std::string> words;
  /// Each flag's value: a number, or several with commas between them.
  std::map<std::string, std::vector<float>> flags;

  float Number(const std::string& flag, float otherwise) const;
};

struct Program {
  const char* usage;
  size_t least_words;
  size_t most_words;
  /// Each flag, such as "--mean", with the most numbers that it takes.
  std::map<std::string, size_t> flags;
  omlite::Status (*run)(const Arguments& arguments);
};

/// Returns the exit status: 0 done, 1 failed, 2 wrong usage.
int Main(const Program& program, int argc, char** argv);

omlite::Status Failure(const std::string& message);
omlite::Result<std::string> ReadFile(const std::string& path);
}  // namespace sample
