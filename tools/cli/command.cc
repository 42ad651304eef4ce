#include "omlite/tools/cli/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "omlite/base/error.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/cli/values.h"

namespace omlite::tools {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

/// Throws CLI::ValidationError for a bad value.
void Store(const Option& option, const std::vector<std::string>& words) {
  const std::string& word = words.back();
  if (!option.choices.empty() && std::count(option.choices.begin(), option.choices.end(), word) == 0)
    throw CLI::ValidationError(option.name, fmt::format("'{}' is not one of {}", word, Join(option.choices)));
  if (const auto* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    **list = words;
  } else if (const auto* text = std::get_if<std::string*>(&option.target)) {
    **text = word;
  } else {
    const std::optional<int64_t> number = ParseInteger(word);
    if (!number || *number < option.least || *number > option.most) {
      const std::string upper = option.most == INT64_MAX ? "up" : fmt::format("to {}", option.most);
      throw CLI::ValidationError(
          option.name, fmt::format("'{}' is not a whole number from {} {}", word, option.least, upper));
    }
    *std::get<int64_t*>(option.target) = *number;
  }
}

void Declare(CLI::App& app, const Option& option) {
  if (const auto* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag_callback(option.name, [target = *flag] { *target = true; }, option.help);
    return;
  }
  const CLI::callback_t store = [option](const CLI::results_t& words) {
    Store(option, words);
    return true;
  };
  CLI::Option* added = app.add_option(option.name, store, option.help);
  added->type_name(option.choices.empty() ? option.value_name : Join(option.choices, "|"))
      ->required(option.required);
  if (std::holds_alternative<std::vector<std::string>*>(option.target))
    added->expected(1, -1)->allow_extra_args(option.takes_several)->take_all();
}

void Declare(CLI::App& app, const Usage& usage) {
  app.description(usage.summary);
  for (const Option& option : usage.options) Declare(app, option);
  app.footer("Examples:\n  " + Join(usage.examples, "\n  "));
}

int Complain(const std::string& program, std::string_view message, int exit_status) {
  std::fflush(stdout);
  const std::string hint = exit_status == kWrongUsage ? fmt::format("Try `{} --help`.\n", program) : "";
  std::fputs(fmt::format("{}: {}\n{}", program, Escape(message, "\n"), hint).c_str(), stderr);
  return exit_status;
}

/// The exit status of a program that has done its work.
int FinishOutput(const std::string& program) {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return 0;
  return Complain(program, fmt::format("cannot write to standard output: {}", std::strerror(errno)), kFailed);
}

std::vector<std::string> WordsOf(const Option& option) {
  if (const auto* list = std::get_if<std::vector<std::string>*>(&option.target)) return **list;
  const auto* text = std::get_if<std::string*>(&option.target);
  if (text == nullptr || (*text)->empty() || !option.choices.empty()) return {};
  return {**text};
}

Status NameFiles(const std::vector<Option>& options, CommandFiles& files) {
  std::vector<std::string> outputs;
  for (const Option& option : options) {
    for (const std::string& word : WordsOf(option)) {
      if (option.role == PathRole::kOutputFile) outputs.push_back(word);
      if (option.role == PathRole::kOnnxModel) files.AddOnnxModel(word);
      if (option.role != PathRole::kInput) continue;
      if (option.value_name == "DIR") files.AddInputFolder(word);
      files.AddInput(word);
      for (size_t at = word.find('='); at != std::string::npos; at = word.find('=', at + 1))
        files.AddInput(word.substr(at + 1));
    }
  }
  for (const std::string& path : outputs) OMLITE_TRY(files.ClaimOutput(path));
  return Ok();
}

/// A command with the options that were declared for it.
struct DeclaredCommand {
  Command& command;
  Usage usage;
};

int Execute(const DeclaredCommand& declared, const std::string& program) {
  Command& command = declared.command;
  if (const Status status = command.Prepare(); !status)
    return Complain(program, status.message(), kWrongUsage);
  Status status = NameFiles(declared.usage.options, command.files());
  if (status) status = command.Run();
  return status ? FinishOutput(program) : Complain(program, status.message(), kFailed);
}

/// The program's name, with the subcommand's if one was chosen.
std::string NameOf(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + " " + chosen[0]->get_name();
}

/// `choose` gives the command after parsing, or null if none was named.
int ParseAndRun(CLI::App& app, int argc, const char* const* argv,
                const std::function<const DeclaredCommand*()>& choose) {
  std::signal(SIGXFSZ, SIG_IGN);  // a file over the size limit is then a write error like any other
  app.set_version_flag("--version", app.get_name() + " " OMLITE_VERSION);
  app.get_formatter()->column_width(34);
  try {
    app.parse(argc, argv);
    if (const DeclaredCommand* command = choose()) return Execute(*command, NameOf(app));
    std::fputs(app.help().c_str(), stderr);
    return kWrongUsage;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return FinishOutput(NameOf(app));
  } catch (const CLI::ParseError& error) {
    return Complain(NameOf(app), error.what(), kWrongUsage);
  } catch (const std::bad_alloc&) {
    std::fputs("out of memory\n", stderr);
    return kFailed;
  } catch (const std::exception& error) {
    return Complain(NameOf(app), fmt::format("internal error: {}", error.what()), kFailed);
  }
}

}  // namespace

Status ParseOptions(const std::vector<Option>& options, std::vector<std::string> words) {
  CLI::App app;
  for (const Option& option : options) Declare(app, option);
  std::reverse(words.begin(), words.end());  // as CLI11 takes them
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return {Code::kInvalidArgument, error.what()};
  }
  return Ok();
}

int RunProgram(Command& command, int argc, const char* const* argv) {
  const DeclaredCommand declared{command, command.Describe()};
  CLI::App app("", declared.usage.name);
  Declare(app, declared.usage);
  return ParseAndRun(app, argc, argv, [&] { return &declared; });
}

int RunProgram(const Usage& usage, const std::vector<std::unique_ptr<Command>>& commands, int argc,
               const char* const* argv) {
  CLI::App app("", usage.name);
  Declare(app, usage);
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, DeclaredCommand> by_parser;
  for (const auto& command : commands) {
    const Usage own = command->Describe();
    CLI::App* parser = app.add_subcommand(own.name);
    Declare(*parser, own);
    by_parser.emplace(parser, DeclaredCommand{*command, own});
  }
  return ParseAndRun(app, argc, argv, [&] {
    const auto chosen = app.get_subcommands();
    return chosen.empty() ? nullptr : &by_parser.at(chosen[0]);
  });
}

}  // namespace omlite::tools
