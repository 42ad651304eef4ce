#pragma once

// Command lines as data. Only command.cc sees CLI11, which is slow to compile.

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "omlite/base/status.h"
#include "omlite/tools/files/command_files.h"

namespace omlite::tools {

/// What an option's values mean to CommandFiles.
enum class PathRole : uint8_t {
  kInput,  ///< Any file that a value names, alone or after an '=', is read. So a new flag's files are safe.
  kOnnxModel,
  kOutputFile,
  kOutputPlace,  ///< A folder or a stem. The command claims the files that it makes of it.
};

struct Option {
  /// "--threads", or a word in capitals for a positional argument.
  std::string name;
  /// Holds the default, and gets the value. A bool is a flag, and a list may be given many times.
  std::variant<bool*, int64_t*, std::string*, std::vector<std::string>*> target;
  std::string value_name;
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
  int64_t least = 0;  ///< The range of a number.
  int64_t most = INT64_MAX;
  bool takes_several = false;  ///< Whether several values of a list may follow one flag.
  /// An input whose `value_name` is "DIR" stands for all files below it.
  PathRole role = PathRole::kInput;
};

inline Option WithRole(PathRole role, Option option) {
  option.role = role;
  return option;
}

struct Usage {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<std::string> examples;
};

/// A program, or a subcommand of one.
class Command {
 public:
  virtual ~Command() = default;

  /// The options point into this object.
  virtual Usage Describe() = 0;
  /// Checks what the options' declarations cannot say. An error is wrong usage: exit status 2.
  virtual Status Prepare() { return Ok(); }
  /// An error gives exit status 1.
  virtual Status Run() = 0;

  /// When Run() starts, it has the inputs and the output files that the options name.
  CommandFiles& files() { return files_; }

 private:
  CommandFiles files_;
};

/// Stores `words`, such as "--threads=2", in the options' targets. It prints nothing.
Status ParseOptions(const std::vector<Option>& options, std::vector<std::string> words);

/// The whole of a main(): parses, runs, prints any error and returns the exit status.
int RunProgram(Command& command, int argc, const char* const* argv);
/// The same for a program of subcommands, whose `usage` has no options.
int RunProgram(const Usage& usage, const std::vector<std::unique_ptr<Command>>& commands, int argc,
               const char* const* argv);

}  // namespace omlite::tools
